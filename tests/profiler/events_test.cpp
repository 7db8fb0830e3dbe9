#include <fmt/format.h>

#include "profiler/format/input.hpp"
#include "tests/support/mpi.hpp"

namespace rankfit::test {
namespace {

class Events : public EachMpi {
 protected:
  using Kind = Stretch::Step::Kind;

  RunSample sample_of(int ranks, const std::string& program) const {
    EXPECT_THAT(profile(ranks, program), Succeeds());
    const Profile recorded = read_input("rankfit.profile", {}, {.wants_events = true});
    return recorded.sample ? *recorded.sample : RunSample();
  }

  static std::ptrdiff_t steps_of(const Stretch& stretch, Kind kind) {
    return std::ranges::count(stretch.steps, kind, &Stretch::Step::kind);
  }

  /// On one host all ranks have one clock, so a wrong match shows as a message that arrives too early.
  static void expect_no_message_before_its_send(const Stretch& stretch) {
    std::vector<float> sent(stretch.messages.size());
    for (const Stretch::Step& step : stretch.steps) {
      if (step.kind == Kind::send) sent[step.item] = step.time;
    }
    for (const Stretch::Step& step : stretch.steps) {
      if (step.kind == Kind::await_receive) {
        EXPECT_GE(step.time + 2e-5, sent[step.item]);
      }
    }
  }
};
FOR_EACH_MPI(Events);

TEST_P(Events, EachWayToCompleteAMessageIsTiedToItsSend) {
  // Endless polling ends a stretch, so a whole run is only likely.
  for (const char* program : {"waits 9", "waits 9 wildcards"}) {
    RunSample sample;
    for (int tries = 0; tries < 10 && (sample.empty() || !sample[0].is_whole_run); ++tries)
      sample = sample_of(2, program);
    ASSERT_TRUE(sample.size() == 1 && sample[0].is_whole_run) << program;
    EXPECT_EQ(sample[0].messages.size(), 2 * 9) << program;
    EXPECT_EQ(steps_of(sample[0], Kind::await_receive), 2 * 9) << program;
    EXPECT_EQ(steps_of(sample[0], Kind::await_collective), 2) << program;
    EXPECT_EQ(steps_of(sample[0], Kind::unmatched), 0) << program;
    expect_no_message_before_its_send(sample[0]);
  }
}

TEST_P(Events, AllMembersOfEachCollectiveAreFound) {
  for (const std::string kind :
       {"regular", "rooted_vectors", "all_to_all_vectors", "uniform_vectors", "neighbours"}) {
    const RunSample sample = sample_of(3, "collectives " + kind);
    ASSERT_EQ(sample.size(), 1) << kind;
    EXPECT_GT(sample[0].collectives.size(), 0) << kind;
    EXPECT_EQ(steps_of(sample[0], Kind::unmatched), 0) << kind;
  }
}

TEST_P(Events, ALongRunKeepsAFewStretchesWhoseNumbersAreStillInStep) {
  const RunSample sample = sample_of(2, "waits 3000 pauses");
  EXPECT_GE(sample.size(), 2);
  std::array<std::size_t, 2> events{};
  for (const nlohmann::json& record : records("events"))
    events.at(record.at("rank")) += record.at("events").size();
  EXPECT_THAT(events, testing::Each(testing::Le(4096)));
  std::ptrdiff_t matched = 0;
  std::ptrdiff_t unmatched = 0;
  for (const Stretch& stretch : sample) {
    expect_no_message_before_its_send(stretch);
    matched += steps_of(stretch, Kind::await_receive);
    unmatched += steps_of(stretch, Kind::unmatched);
  }
  EXPECT_GT(matched, 3 * unmatched);
}

TEST_P(Events, ARankWithSeveralThreadsInMpiLeavesNoSample) {
  EXPECT_THAT(sample_of(3, "point_to_point freed_in_use"), testing::IsEmpty());
}

TEST_P(Events, ImbalanceThatMovesGetsTheAdviceToRebalance) {
  ASSERT_THAT(run("rankfit profile -- " + mpi().launcher(2) + " " +
                  build_path("bench/" + mpi().built_as + "/slow_in_turn") + " 1000 150000 6"),
              Succeeds());
  const nlohmann::json report = nlohmann::json::parse(output_of("rankfit report --json rankfit.profile"));
  EXPECT_EQ(report.at("advice").at(0).at("kind"), "rebalance");
  EXPECT_THAT(report.at("advice").at(0).at("finding").get<std::string>(),
              HasSubstr("changes from step to step"));
  EXPECT_EQ(report.at("mapping").at("use_it"), false);
}

}  // namespace
}  // namespace rankfit::test
