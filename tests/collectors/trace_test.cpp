#include <algorithm>

#include "tests/support/faults.hpp"

namespace rankfit::test {
namespace {

using Traces = Faults;

TEST_F(Traces, EachCallIsThereAndNoRankLeavesABarrierBeforeAllHaveEntered) {
  profile("--collect trace", ranks(2, "chatter"));
  std::map<std::string, std::map<int, std::vector<json>>> events;  // by name and rank
  const json trace = json_of("rankfit export rankfit.profile --format chrome");
  for (const json& event : trace.at("traceEvents")) {
    if (event.at("ph") == "X")
      events[event.at("cat").get<std::string>() + " " + event.at("name").get<std::string>()][event.at("pid")]
          .push_back(event);
  }
  for (const int rank : {0, 1}) {
    EXPECT_EQ(events["mpi MPI_Sendrecv_replace"][rank].size(), 500);
    EXPECT_THAT(events["sample chatter"][rank], Not(IsEmpty()));
    ASSERT_EQ(events["mpi MPI_Barrier"][rank].size(), 10);
  }
  for (int i = 0; i < 20; ++i) {
    const json& own = events["mpi MPI_Barrier"][i % 2][i / 2];
    constexpr double microseconds_between_two_clocks = 5;
    EXPECT_GE(own.at("ts").get<double>() + own.at("dur").get<double>() + microseconds_between_two_clocks,
              events["mpi MPI_Barrier"][1 - i % 2][i / 2].at("ts"));
  }
}

TEST_F(Traces, Otf2PrintAcceptsTheTrace) {
  SKIP_UNLESS(has_program("otf2-print") && is_built_with("OTF2"), "needs OTF2 and its tools");
  profile("--collect trace", ranks(2, "chatter"));
  ASSERT_THAT(run("rankfit export rankfit.profile --format otf2 -o trace"), Succeeds());
  const Result check = run("otf2-print --silent -Werror trace/traces.otf2");
  EXPECT_THAT(check, Succeeds());
  EXPECT_EQ(check.err, "");
  EXPECT_EQ(run("otf2-print trace/traces.otf2 | grep -c '^ENTER.*MPI_Sendrecv_replace' | awk '{print ($1 >= "
                "1000)}'")
                .out,
            "1\n");
  EXPECT_THAT(run("rankfit export rankfit.profile --format otf2 -o trace"), IsRefusedWith("exists already"));
  EXPECT_THAT(run("rankfit export rankfit.profile --format otf2 -o /proc/trace"),
              IsRefusedWith("cannot write it"));
  EXPECT_THAT(files(), ElementsAre("rankfit.profile", "trace"));
}

TEST_F(Traces, AFullBufferCountsWhatItDrops) {
  profile("--trace-events 100", ranks(2, "chatter"));
  std::uint64_t dropped = 0;
  for (const json& trace : records("trace")) {
    dropped += trace.at("dropped").get<std::uint64_t>();
    if (!trace.contains("calls")) continue;
    EXPECT_EQ(trace.at("calls").size(), 100);
    EXPECT_EQ(trace.at("dropped"), 410);
  }
  const std::string note = fmt::format("dropped for want of room: {} trace events", dropped);
  EXPECT_THAT(run("rankfit export rankfit.profile --format chrome").err, HasSubstr(note));
  EXPECT_THAT(run("rankfit report rankfit.profile").out, HasSubstr(note));
}

}  // namespace
}  // namespace rankfit::test
