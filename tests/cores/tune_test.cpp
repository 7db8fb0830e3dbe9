#include "tests/support/real_cores.hpp"

namespace rankfit::test {
namespace {

class Tune : public RealCores {
 protected:
  nlohmann::json tuned(const std::string& command) const {
    const Result result = script(command);
    EXPECT_THAT(result, Succeeds());
    return nlohmann::json::parse(result.out);
  }

  /// A site's wrapper that only says how long its layout took.
  static std::string wrapper(const std::string& body) {
    write("wrapper", "#!/bin/bash\nranks=$1 threads=$2\n" + body + "\n");
    return "chmod +x wrapper; ";
  }
};

TEST_F(Tune, GivesALineThatRunsAsItSays) {
  const nlohmann::json result = tuned(
      "OMP_NUM_THREADS=1 rankfit tune --json --runs 2 --result 'steps (.*)' -o saved.json -- $mpirun -n 1 "
      "./app 100");
  EXPECT_EQ(result, nlohmann::json::parse(read("saved.json")));
  std::set<std::string> names;
  for (const nlohmann::json& layout : result.at("layouts")) {
    names.insert(layout.at("name"));
    const Result again = script(layout.at("launch").get<std::string>().insert(0, "OMP_NUM_THREADS=1 "));
    const auto threads =
        std::ranges::count_if(words(again.out, "\n"), [](auto line) { return line.starts_with("thread "); });
    EXPECT_EQ(threads, layout.at("ranks").get<int>() * layout.at("threads").get<int>()) << layout;
    EXPECT_GE(cpus_used(again), static_cast<std::size_t>(threads)) << layout;
  }
  EXPECT_THAT(names, testing::IsSupersetOf({"as typed", "2x1", "1x2"}));
  EXPECT_THAT(files(), ElementsAre("app", "saved.json"));
}

TEST_F(Tune, TheLinesOwnThreadBindingGivesWayAndOtherCpusAreNotTaken) {
  const nlohmann::json result = tuned(
      "rankfit tune --json --runs 1 -- $mpirun -n 1 -x GOMP_CPU_AFFINITY=$A env OMP_NUM_THREADS=1 ./app");
  for (const nlohmann::json& layout : result.at("layouts")) {
    if (layout.at("name") == "as typed") continue;
    EXPECT_GE(cpus_used(script(layout.at("launch"))),
              layout.at("ranks").get<std::size_t>() * layout.at("threads").get<std::size_t>())
        << layout;
  }
  EXPECT_THAT(script("taskset -c $B rankfit tune --runs 1 -- $mpirun -n 1 --bind-to none ./app").out,
              HasSubstr("CPUs that the job does not own"));
}

TEST_F(Tune, IntelMpiBindsAsAsked) {
  const auto intel = std::ranges::find(mpis(), "intel", &Mpi::name);
  SKIP_UNLESS(intel != mpis().end(), "needs Intel MPI");
  const nlohmann::json result =
      tuned("OMP_NUM_THREADS=1 rankfit tune --json --runs 1 --timer 'steps (.*)' -- " + intel->launcher(1) +
            " " + intel->program("hybrid") + " 1");
  EXPECT_GT(result.at("layouts").size(), 2U);
  EXPECT_THAT(result.dump(), AllOf(Not(HasSubstr("otherwise than asked")), Not(HasSubstr("failed"))));
}

TEST_F(Tune, AProgramWithoutThreadsGetsNone) {
  const nlohmann::json result =
      tuned("rankfit tune --json --runs 1 -- $mpirun -n 1 " + system_open_mpi()->program("where"));
  EXPECT_GT(result.at("layouts").size(), 1U);
  for (const nlohmann::json& layout : result.at("layouts")) EXPECT_EQ(layout.at("threads"), 1) << layout;
}

TEST_F(Tune, PlaceholdersServeAWrapperAndALayoutWithAnotherResultCannotWin) {
  const std::string start = wrapper("echo \"took $((threads == 2 ? 5 : 8)) e=1.000$ranks $OMP_NUM_THREADS\"");
  const std::string line = " --json --timer 'took (\\d+)' -- ./wrapper {ranks} {threads}";
  const nlohmann::json result = tuned(start + "rankfit tune --result 'e=(\\S+)' --tolerance 1e-3" + line);
  EXPECT_EQ(result.at("best").at("launch"), "env OMP_NUM_THREADS=2 ./wrapper 1 2");
  EXPECT_DOUBLE_EQ(result.at("speedup"), 1.6);
  EXPECT_EQ(result.at("significant"), true);
  const nlohmann::json guarded = tuned(start + "rankfit tune --result 'e=(\\S+)'" + line);
  EXPECT_EQ(guarded.at("best").at("name"), "as typed");
  EXPECT_EQ(guarded.at("layouts").at(1).at("result"), "failed: its result is '1.0001', not '1.0002'");
}

TEST_F(Tune, ARunThatHasLostIsEndedWithAllItsProcesses) {
  const nlohmann::json result = tuned(wrapper("((threads == 1)) || { sleep 200 & echo $! >child; wait; }") +
                                      "rankfit tune --json -- ./wrapper {ranks} {threads}");
  EXPECT_THAT(result.at("layouts").at(1).at("result"), HasSubstr("ended after"));
  EXPECT_THAT(run("grep -s 'State:.[RS]' /proc/$(cat child)/status").out, IsEmpty());
}

TEST_F(Tune, AnInterruptOrTheEndOfItsTimeKeepsTheResults) {
  const Result stopped = script(wrapper("((threads == 1)) || { kill -TERM $PPID; sleep 100; }") +
                                "rankfit tune --json -- ./wrapper {ranks} {threads}");
  EXPECT_EQ(stopped.status, 143);
  const nlohmann::json result = nlohmann::json::parse(stopped.out);
  EXPECT_EQ(result.at("interrupted"), true);
  EXPECT_EQ(result.at("best").at("seconds").size(), 1U);

  const Result late =
      script(wrapper("sleep 200") + "rankfit tune --minutes 0.01 -- ./wrapper {ranks} {threads}");
  EXPECT_EQ(late.status, 1);
  EXPECT_THAT(late.out, AllOf(HasSubstr("cut short"), HasSubstr("the time of --minutes")));
}

TEST_F(Tune, RefusesWhatItCannotTune) {
  EXPECT_THAT(script("rankfit tune -- ./app"), IsRefusedWith("put {ranks} and {threads} on the line"));
  EXPECT_THAT(script("rankfit tune -- ./app {thread}"), IsRefusedWith("unknown placeholder '{thread}'"));
  EXPECT_THAT(script("rankfit tune -- $mpirun -n 1 ./app : -n 1 ./app"), IsRefusedWith("several programs"));
  EXPECT_THAT(script("rankfit tune --timer 'never (.*)' -- $mpirun -n 1 ./app"),
              IsRefusedWith("no usable time"));
  EXPECT_THAT(script("rankfit tune --result 'never (.*)' -- $mpirun -n 1 ./app"),
              IsRefusedWith("matches no line"));
  EXPECT_THAT(script("rankfit tune -o app -- $mpirun -n 1 ./app"), IsRefusedWith("app"));
  EXPECT_THAT(files(), ElementsAre("app"));
}

}  // namespace
}  // namespace rankfit::test
