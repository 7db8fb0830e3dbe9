#include "tests/support/faults.hpp"

namespace rankfit::test {
namespace {

using Hangs = Faults;

class HangsOfEachMpi : public Faults, public testing::WithParamInterface<Mpi> {};
FOR_EACH_MPI(HangsOfEachMpi);

constexpr std::string_view aborting = "rankfit profile --hang-timeout 0.5 --abort-on-hang -- ";

TEST_P(HangsOfEachMpi, TheRankThatSkipsABarrierComesFirst) {
  const Result result = run(std::string(aborting) + ranks(4, "skip-barrier", GetParam()));
  EXPECT_EQ(result.status, 124);
  EXPECT_THAT(
      result.err,
      testing::ContainsRegex(
          "first:\n  rank 1 waits in MPI_Recv for rank 0: [^\n]*\n  ranks 0,2-3 wait in MPI_Barrier"));
  expect_first_finding("hang", planted("ranks.c", "skipped"), std::nullopt);
  const json stacks = json_of("rankfit stacks rankfit.profile --json");
  EXPECT_THAT(stacks.at("classes")[1].at("threads")[0].at("location"),
              EndsWith(planted("ranks.c", "barrier")));
  EXPECT_EQ(stacks.at("classes")[0].at("peers")[0].at("waits_for"), json::array({0}));
  EXPECT_EQ(stacks.at("tree")[0].at("ranks"), "0-3");
  EXPECT_THAT(files(), ElementsAre("rankfit.profile"));
}

TEST_P(HangsOfEachMpi, ARequestWithoutAPeerIsGivenNone) {
  EXPECT_THAT(run(std::string(aborting) + ranks(2, "reuse-request", GetParam())).err,
              HasSubstr("rank 0 waits in MPI_Wait: "));
}

TEST_F(Hangs, ARankThatSkipsToTheEndIsFoundThereAndAScriptsRanksAreEnded) {
  ASSERT_THAT(run("cp " + mpis().front().program("ranks") + " app"), Succeeds());
  write("job", mpis().front().launcher(3) + " ./app skip-to-end; touch went-on");
  // The pipe stays open while any rank lives.
  EXPECT_EQ(run(std::string(aborting) + "sh job | timeout 30 cat").status, 124);
  expect_first_finding("hang", planted("ranks.c", "end"), std::nullopt);
  EXPECT_THAT(files(), Not(testing::Contains("went-on")));
}

TEST_F(Hangs, TheJobIsLeftRunning) {
  const Result result =
      run("rankfit profile --hang-timeout 0.5 -- " + ranks(4, "straggle") +
          " 2>log & until grep -q 'behave alike' log; do sleep 0.1; done; touch go; wait $!");
  EXPECT_THAT(result, Succeeds());
  EXPECT_THAT(read("log"),
              AllOf(HasSubstr("left running"), HasSubstr("ranks 0-1 wait in MPI_Wait for rank 2")));
  expect_first_finding("hang", planted("ranks.c", "straggler"), std::nullopt);
  EXPECT_EQ(report().at("complete"), true);
}

TEST_F(Hangs, RanksThatAllComputeDoNotHang) {
  const Result result = run(std::string(aborting) + ranks(2, "compute-long"));
  EXPECT_THAT(result, Succeeds());
  EXPECT_THAT(run("rankfit stacks rankfit.profile"), IsRefusedWith("has no stacks"));
}

TEST_F(Hangs, AnyProfiledJobGivesItsStacksAndGoesOn) {
  SKIP_UNLESS(has_program("dot"), "needs Graphviz");
  EXPECT_THAT(run("rankfit stacks"), IsRefusedWith("no profiled job is running here"));
  const Result result =
      run("rankfit profile -o app.profile -- " + ranks(5, "straggle") +
          " & until rankfit stacks -o text; do sleep 0.2; done; rankfit stacks app.profile --json -o json & "
          "rankfit stacks app.profile.parts* --snapshots 1 --format dot | dot -Tplain; wait $!; touch go; "
          "wait %1");
  EXPECT_THAT(result, Succeeds());
  EXPECT_THAT(result.out, AllOf(HasSubstr("MPI_Barrier"), HasSubstr("2:[3-4]")));
  EXPECT_THAT(read("text"), testing::ContainsRegex("first:\n  rank 2 is blocked in usleep: [^\n]*" +
                                                   planted("ranks.c", "straggler")));
  EXPECT_EQ(json::parse(read("json")).at("classes").size(), 3);
  EXPECT_THAT(files(), ElementsAre("app.profile", "go", "json", "text"));
}

TEST_F(Hangs, ADeadlockOfThreadsIsFoundWithoutMpi) {
  build("locks.c");
  // A helper that is killed must not keep the job from counting as stuck.
  EXPECT_EQ(run("timeout 60 rankfit profile --collect all --hang-timeout 0.5 --abort-on-hang -- "
                "sh -c 'timeout -s KILL 0.5 sleep 9; ./app deadlock' 2>log; grep -c 'behave alike' log")
                .out,
            "1\n");
  expect_first_finding("hang", planted("locks.c", "deadlock"), std::nullopt);
}

TEST_F(Hangs, AProcessThatWaitsForItsChildDoesNotHang) {
  build("locks.c");
  EXPECT_THAT(run(std::string(aborting) + "./app child"), Succeeds());
}

}  // namespace
}  // namespace rankfit::test
