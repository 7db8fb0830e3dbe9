#include <fmt/format.h>
#include <fmt/ranges.h>

#include "core/statistics/random.hpp"
#include "planner/history/campaign.hpp"
#include "tests/support/sandbox.hpp"

namespace rankfit::test {
namespace {

using TextLines = std::vector<std::string>;

const InputPlace input_place{.path = "in"};

Identity job_with(const TextLines& lines, const std::string& argument = "1") {
  return {4,
          {"app", argument},
          {},
          0,
          {{input_place, state_of_bytes(fmt::format("{}\n", fmt::join(lines, "\n")))}}};
}

TextLines numbered_lines(std::uint32_t count) {
  TextLines lines;
  for (std::uint32_t i = 0; i < count; ++i) lines.push_back(fmt::format("line {}", i));
  return lines;
}

Recording recording_of(int number, Identity identity, std::uint32_t partner = 1) {
  return {{fmt::format("{:04}", number), "", "", "", 0, ""},
          std::move(identity),
          signature_of({4, {{Rank(0), Rank(partner), {1 << 20, 16}}}, {}})};
}

bool is_known_variant(const std::vector<Recording>& recordings, const Identity& job) {
  return std::ranges::any_of(recordings, [&](const Recording& anchor) {
    return is_variant_of(anchor, differences(anchor.identity, job), recordings);
  });
}

TEST(Differences, EditedLinesAreFoundWhereTheyWereWhateverIsInsertedElsewhere) {
  for (std::uint64_t seed = 0; seed < 200; ++seed) {
    Random random(seed);
    const std::uint32_t count = 10 + random.below(200);
    const TextLines before = numbered_lines(count);
    const std::uint32_t edited = random.below(count - 3);
    const std::uint32_t inserted = edited + 2 + random.below(count - edited - 2);
    TextLines after = before;
    after[edited] = "edited";
    after.insert(after.begin() + inserted, 1 + random.below(5), "new");
    std::vector<std::pair<std::uint32_t, std::uint32_t>> found;
    for (const Difference& one : differences(job_with(before), job_with(after)))
      found.emplace_back(one.aspect.first, one.aspect.count);
    EXPECT_THAT(found, ElementsAre(std::pair(edited, 1U), std::pair(inserted, 0U))) << seed;
  }
}

TEST(Differences, NoChangeOfAFileGoesUnseen) {
  for (std::uint64_t seed = 0; seed < 500; ++seed) {
    Random random(seed);
    const auto text = [&] {
      TextLines lines(random.below(6));
      for (std::string& line : lines) line.assign(random.below(2), 'a');
      return lines;
    };
    const Identity a = job_with(text());
    const Identity b = job_with(text());
    EXPECT_EQ(differences(a, b).empty(),
              a.inputs.at(input_place).checksum == b.inputs.at(input_place).checksum)
        << seed;
  }
}

TEST(Variants, CommentsThatWereAddedDoNotFreeTheWholeInput) {
  std::vector<Recording> recordings;
  TextLines lines = numbered_lines(30);
  for (int number = 0; number < 5; ++number) {
    lines.push_back(fmt::format("# note {}", number));
    recordings.push_back(recording_of(number, job_with(lines)));
  }
  lines.emplace_back("# another note");
  EXPECT_TRUE(is_known_variant(recordings, job_with(lines)));
  lines[3] = "another box";
  EXPECT_FALSE(is_known_variant(recordings, job_with(lines)));
}

TEST(Variants, JobsThatDidWithoutAFileSayNothingOfItsContents) {
  std::vector recordings{recording_of(0, job_with({"box 1"}))};
  for (const int number : {1, 2, 3})
    recordings.push_back(recording_of(
        number, {4, {"app", "1"}, {}, 0, {{{.path = std::to_string(number)}, state_of_bytes("box 1")}}}));
  EXPECT_FALSE(
      is_variant_of(recordings[0], differences(recordings[0].identity, job_with({"box 2"})), recordings));
}

TEST(Variants, ARestartFileOfAnotherSizeCounts) {
  const auto restart = [](char content, std::size_t size) {
    return Identity{4, {"app"}, {}, 0, {{input_place, state_of_bytes(std::string(size, content) + '\0')}}};
  };
  const std::vector recordings{recording_of(0, restart('a', 1000)), recording_of(1, restart('b', 1010)),
                               recording_of(2, restart('c', 990))};
  EXPECT_TRUE(is_known_variant(recordings, restart('d', 1020)));
  EXPECT_FALSE(is_known_variant(recordings, restart('d', 2000)));
}

TEST(Variants, AnotherProgramAlwaysCounts) {
  const auto program = [](char content) {
    return Identity{
        4, {"app"}, {}, 0, {{input_place, state_of_bytes(std::string("\177ELF") + content + '\0')}}};
  };
  EXPECT_FALSE(is_known_variant(
      {recording_of(0, program('a')), recording_of(1, program('b')), recording_of(2, program('c'))},
      program('d')));
}

TEST(Variants, AnArgumentThatChangedTheTrafficOnceMustProveItselfAgain) {
  std::vector<Recording> recordings;
  const auto record = [&](std::uint32_t partner) {
    const int number = static_cast<int>(recordings.size());
    recordings.push_back(recording_of(number, job_with({}, std::to_string(number)), partner));
    return is_known_variant(recordings, job_with({}, "next"));
  };
  EXPECT_FALSE(record(1));
  EXPECT_FALSE(record(1));
  EXPECT_TRUE(record(1));
  EXPECT_FALSE(record(2));
  for (int run = 0; run < 7; ++run) EXPECT_FALSE(record(1));
  EXPECT_TRUE(record(1));
}

}  // namespace
}  // namespace rankfit::test
