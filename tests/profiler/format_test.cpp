#include <fmt/format.h>

#include "core/text.hpp"
#include "profiler/format/profile.hpp"
#include "tests/support/sandbox.hpp"

namespace rankfit::test {
namespace {

class ProfileFile : public Sandbox {
 protected:
  static std::string header(int ranks, int version = 1) {
    return fmt::format(
        R"({{"format":"rankfit-profile","version":{},"ranks":{},"recorded_ranks":0,"complete":false,"launch":[]}})"
        "\n",
        version, ranks);
  }
  static Profile parse(const std::string& text, std::string_view kind = "all") {
    LineReader lines(write("p", text));
    return read_profile(lines, {find_by_name(traffic_kinds(), kind, "kind", {}), {}});
  }
  static Traffic traffic(int ranks, const std::string& records, std::string_view kind = "all") {
    return parse(header(ranks) + records + "\n" + R"({"kind":"end"})", kind).traffic;
  }
};

Flow flow(std::uint32_t from, std::uint32_t to, std::uint64_t bytes, std::uint64_t messages) {
  return {Rank(from), Rank(to), {bytes, messages}};
}

TEST_F(ProfileFile, RecordsAddUpAndUnknownOnesArePassedOver) {
  const std::string records =
      R"({"kind":"traffic","rank":0,"channel":"send","peers":[[1,10,1]],"novelty":true}
{"kind":"from the future","rank":"any"}

{"kind":"traffic","rank":0,"channel":"send","peers":[[1,5,2]]}
{"kind":"traffic","rank":0,"channel":"get","peers":[[1,7,1]]}
{"kind":"traffic","rank":1,"channel":"collective","peers":[[0,100,1]]})";
  EXPECT_THAT(traffic(2, records).flows, ElementsAre(flow(0, 1, 15, 3), flow(1, 0, 107, 2)));
  EXPECT_THAT(traffic(2, records, "p2p").flows, ElementsAre(flow(0, 1, 15, 3), flow(1, 0, 7, 1)));
}

TEST_F(ProfileFile, ACollectiveIsExpandedInWorldRanksFromItsRoot) {
  EXPECT_THAT(
      traffic(8, R"({"kind":"collective","op":"bcast","members":[[7,2,-4]],"series":[[1,80,10]]})").flows,
      ElementsAre(flow(3, 7, 80, 10)));
}

TEST_F(ProfileFile, AnAllToAllIsOneExchange) {
  const Traffic huge =
      traffic(1'000'000,
              R"({"kind":"collective","op":"alltoall","members":[[0,1000000,1]],"series":[[0,3000000,3]]})");
  EXPECT_THAT(huge.flows, IsEmpty());
  ASSERT_EQ(huge.all_to_alls.size(), 1);
  EXPECT_EQ(huge.all_to_alls[0].per_pair, (Volume{3'000'000, 3}));

  const Traffic rows = traffic(
      3, R"({"kind":"collective","op":"alltoallv","members":[[0,3,1]],"series":[[0,8,1],[1,8,1],[2,20,1]]})");
  EXPECT_EQ(rows.all_to_alls.at(0).per_pair, (Volume{8, 1}));
  EXPECT_THAT(rows.flows, ElementsAre(flow(2, 0, 12, 0), flow(2, 1, 12, 0)));
}

TEST_F(ProfileFile, GapsAreTypedAndUnknownOnesKeepTheirText) {
  const Profile profile =
      parse(header(2) + R"({"kind":"unrecorded","what":"traffic with spawned or connected jobs"}
{"kind":"unrecorded","what":"something new"}
{"kind":"end"})");
  EXPECT_TRUE(profile.has_gap(parts::Gap::other_worlds));
  EXPECT_FALSE(profile.has_gap(parts::Gap::nested_calls));
  EXPECT_THAT(profile.unrecorded, ElementsAre(Unrecorded{"something new", std::nullopt},
                                              Unrecorded::of(parts::Gap::other_worlds)));
}

TEST_F(ProfileFile, FaultsAreNamedWithTheirLine) {
  const std::string send = R"({"kind":"traffic","rank":0,"channel":"send","peers":)";
  const std::string end = "{\"kind\":\"end\"}\n";
  const std::vector<std::pair<std::string, std::string>> cases{
      {"", "p: the file is empty"},
      {"{\"some\":\"json\"}\n", "p:1: this is not a rankfit profile"},
      {header(2, 2) + end, "p:1: profile version 2"},
      {header(2), "p:1: the profile is truncated"},
      {header(2) + send + "[[1,", "p:2: the profile is truncated"},
      {header(2) + send + "[[1,-5,1]]}\n" + end, "p:2: byte count '-5' is negative"},
      {header(2) + send + "[[1,\"x\",1]]}\n" + end, "p:2: byte count 'x' is not a number"},
      {header(2) + send + "[[2,5,1]]}\n" + end, "p:2: peer '2' is not a whole number from 0 to 1"},
      {header(2) + send + "[[1,5]]}\n" + end, "p:2: an entry is not of the form"},
      {header(2) +
           R"({"kind":"collective","op":"bcast","members":[[1,2,1]],"series":[]})"
           "\n" +
           end,
       "p:2: a run of members"},
      {header(2) + end + header(2) + end, "p:3: there is more after"}};
  for (const auto& fault : cases) EXPECT_THAT(refusal([&] { parse(fault.first); }), HasSubstr(fault.second));
}

TEST(PhaseSelection, IsTheDefaultAllOrAListOfNames) {
  EXPECT_TRUE(PhaseSelection::parse(std::nullopt).is_default());
  EXPECT_FALSE(PhaseSelection().includes("startup"));
  EXPECT_TRUE(PhaseSelection::parse("all").includes("startup"));

  const PhaseSelection named = PhaseSelection::parse("a, b");
  EXPECT_TRUE(named.includes("b"));
  EXPECT_TRUE(named.includes("a, b"));
  EXPECT_FALSE(named.includes("main"));
  EXPECT_EQ(named.first_missing_from({"a"}), "b");
  EXPECT_EQ(named.first_missing_from({"a, b"}), std::nullopt);
}

}  // namespace
}  // namespace rankfit::test
