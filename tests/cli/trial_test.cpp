#include <fmt/format.h>

#include "core/parameter.hpp"
#include "core/text.hpp"
#include "planner/store/stored_json.hpp"
#include "profiler/format/records/decoder.hpp"
#include "tests/support/mpi.hpp"

namespace rankfit::test {
namespace {

/// A launcher that only stands in, and a program that reports 2 s as typed, and 1 s with a placement.
class TrialCommand : public Sandbox {
 protected:
  TrialCommand() {
    write("m.mtx", "%%MatrixMarket matrix coordinate integer general\n4 4 2\n1 3 1000\n4 2 1000\n");
    run("mkdir ../bin; ln -s " + source_path("tests/programs/stand_in_launcher") + " ../bin/srun");
    program("echo took $((2 - mapped))");
  }

  void program(const std::string& lines) const {
    write("app",
          "#!/bin/bash\n((SLURM_PROCID == 0)) || exit 0\nmapped=$(tail -n 1 starts | grep -c arbitrary)\n" +
              lines + "\n");
    run("chmod +x app");
  }

  Result in_job(const std::string& command, const std::string& options, const std::string& rest = "") const {
    return run(
        fmt::format("export PATH=$PWD/../bin:$PATH SLURM_JOB_NODELIST=a,b; rm -f starts; "
                    "rankfit {} m.mtx --node core:2 --network none {} -- srun -n 4 ./app {}",
                    command, options, rest));
  }
  Result trial(const std::string& options = "", const std::string& rest = "") const {
    return in_job("trial", "--timer 'took (.*)' " + options, rest);
  }
  std::string next_run(const std::string& options = "") const {
    return in_job("run", "--dry-run " + options).err;
  }
};

TEST_F(TrialCommand, TakesTurnsAndSavesTheWinnerForRun) {
  const Result result = trial("--runs 3 --json");
  ASSERT_THAT(result, Succeeds());
  const nlohmann::json results = nlohmann::json::parse(result.out);
  EXPECT_DOUBLE_EQ(results.at("speedup"), 2);
  EXPECT_NEAR(results.at("predicted_speedup"), 2.8, 1e-6);
  EXPECT_EQ(results.at("winner"), "by-time");
  const auto mapped = HasSubstr("--distribution=arbitrary");
  const std::string_view typed = "srun -n 4 ./app";
  const std::string starts = read("starts");
  EXPECT_THAT(words(starts, "\n"), ElementsAre(typed, mapped, mapped, typed, typed, mapped));
  EXPECT_THAT(files(), ElementsAre("app", "m.mtx", "m.mtx.trial", "placed", "starts"));
  EXPECT_THAT(next_run(), HasSubstr("as the winner of m.mtx.trial, which was 2.00 times as fast"));
  EXPECT_THAT(next_run("--trial none"), HasSubstr("mapped 4 ranks"));
  EXPECT_THAT(next_run("--pin none"), HasSubstr("mapped 4 ranks")) << "other rules need another placement";

  EXPECT_THAT(trial("--runs 1").out, HasSubstr("gives no interval"));
  EXPECT_THAT(next_run(), HasSubstr("winner")) << "an undecided trial does not replace it";
  write("m.mtx", "%%MatrixMarket matrix coordinate integer general\n4 4 2\n1 4 1000\n3 2 1000\n");
  EXPECT_THAT(next_run(), AllOf(HasSubstr("mapped 4 ranks"), HasSubstr("other traffic")));
  write("m.mtx.trial", "{");
  EXPECT_THAT(next_run(), AllOf(HasSubstr("mapped 4 ranks"), HasSubstr("without the trial: m.mtx.trial:1")));
}

TEST_F(TrialCommand, ALuckyStartDoesNotStayInTheFile) {
  write("times", "10\n8\n8.01\n10\n10\n13\n12\n10\n");
  program("echo took $(sed -n \"$(wc -l <starts)p\" times)");
  EXPECT_THAT(trial("--runs 4").out, HasSubstr("no significant difference"));
  EXPECT_THAT(next_run(), HasSubstr("mapped 4 ranks"));
  write("m.mtx", "%%MatrixMarket matrix coordinate integer general\n4 4 1\n1 2 1000\n");
  EXPECT_THAT(next_run("--trial gone"), AllOf(HasSubstr("as typed"), HasSubstr("gone: cannot open")));
}

TEST_F(TrialCommand, TheStoredSampleIsFollowed) {
  EXPECT_THAT(next_run("--bind --trial " + source_path("tests/formats/v1.trial")),
              HasSubstr("2.00 times as fast"));
}

TEST_F(TrialCommand, SaysWhenNothingDiffersAndKeepsTheDefaultIfThatIsFaster) {
  program("echo took 1.$(($(wc -l <starts) % 3))");
  EXPECT_THAT(trial().out, HasSubstr("verdict         no significant difference"));
  program("echo took $((1 + mapped))");
  EXPECT_THAT(trial().out, HasSubstr("keep the default: it is faster"));
  EXPECT_THAT(next_run(), HasSubstr("running the command as typed: no gain: the trial in m.mtx.trial"));
}

TEST_F(TrialCommand, AFailedRunIsReportedAndNeverFast) {
  program("echo took $((2 - mapped)); echo broken; exit $((7 * mapped))");
  const Result result = trial("--json --logs logs");
  EXPECT_EQ(result.status, 1);
  EXPECT_THAT(result.err, AllOf(HasSubstr("time: failed: its exit status is 7"), HasSubstr("| broken")));
  EXPECT_TRUE(nlohmann::json::parse(result.out).at("speedup").is_null());
  EXPECT_EQ(read("logs/by-time.2.log"), "took 1\nbroken\n");
  EXPECT_THAT(next_run(), HasSubstr("as typed: no gain: the trial in m.mtx.trial"));
}

class UnfinishedTrial : public TrialCommand {
 protected:
  /// The eighth run, which is the default's fourth, runs this command and then waits to be ended.
  void hang_after(const std::string& command) const {
    program("echo took $((2 - mapped)); (($(wc -l <starts) < 8)) || { trap 'exit 0' TERM; " + command +
            "; while :; do sleep 0.05; done; }");
  }

  void expect_three_rounds_kept(const nlohmann::json& results) const {
    EXPECT_THAT(results.at("placements").at(0).at("seconds").get<std::vector<double>>(),
                ElementsAre(2, 2, 2));
    EXPECT_THAT(next_run(), HasSubstr("as the winner of m.mtx.trial"));
  }
};

TEST_F(UnfinishedTrial, AnInterruptKeepsTheResultsSoFar) {
  hang_after("kill -TERM $PPID");
  const Result result = trial("--json");
  EXPECT_EQ(result.status, 143);
  EXPECT_THAT(result.err, HasSubstr("run 4 of 5, default: cut short"));
  const nlohmann::json results = nlohmann::json::parse(result.out);
  EXPECT_EQ(results.at("interrupted"), true);
  expect_three_rounds_kept(results);
}

TEST_F(UnfinishedTrial, TheEndOfTheBudgetKeepsTheResultsSoFar) {
  hang_after("true");
  const Result result = trial("--json --minutes 0.1");
  EXPECT_EQ(result.status, 0);
  EXPECT_THAT(result.err, HasSubstr("run 4, default: cut short"));
  const nlohmann::json results = nlohmann::json::parse(result.out);
  EXPECT_EQ(results.at("interrupted"), false);
  expect_three_rounds_kept(results);
}

TEST_F(TrialCommand, EachRunGetsTheInputFileAndItsSignals) {
  // With builtins alone, since a shell changes its mask while it starts a program.
  program("cat; while read -r key mask; do [ $key != SigBlk: ] || echo $mask >>masks; done </proc/$$/status");
  write("input", "took 3\n");
  EXPECT_THAT(trial("--runs 2", "<input"), Succeeds());
  const std::string masks = read("masks");
  const std::vector<std::string_view> mask_of_run = words(masks, "\n");
  ASSERT_EQ(mask_of_run.size(), 4);
  EXPECT_THAT(mask_of_run, testing::Each(mask_of_run.front()));
}

TEST_F(TrialCommand, BadInputCostsAtMostOneRun) {
  for (const auto& [options, complaint] :
       std::map<std::string, std::string>{{"--timer '('", "not a regular expression"},
                                          {"--timer took", "has no group"},
                                          {"--runs 0", "--runs: number of runs '0' is out of range"},
                                          {"--minutes soon", "--minutes: 'soon' is not a usable time"},
                                          {"-o m.mtx", "would replace an input"}}) {
    EXPECT_THAT(in_job("trial", options), IsRefusedWith(complaint));
    EXPECT_THAT(files(), ElementsAre("app", "m.mtx"));
  }
  EXPECT_THAT(in_job("trial", "--timer 'lasted (.*)'"), IsRefusedWith("the first run has no usable time"));
  EXPECT_EQ(read("starts"), "srun -n 4 ./app\n");
}

TEST_F(TrialCommand, TheSummaryNamesTheBottleneckAndTimeIsTheDefaultOnRealMachines) {
  write("topology.conf",
        "SwitchName=leaf1 Nodes=a,b\nSwitchName=leaf2 Nodes=c,d\nSwitchName=top Switches=leaf[1-2]\n");
  const std::string machine =
      " m.mtx --node core:1 --network topology.conf --bandwidth nic=1kB/s,uplink=100B/s";
  EXPECT_THAT(run("rankfit map" + machine).err,
              HasSubstr("bottleneck      uplink of leaf1: 1.0 kB → 0 B; then NIC of"));
  EXPECT_NEAR(nlohmann::json::parse(run("rankfit evaluate --json" + machine).out).at("communication_seconds"),
              10, 1e-3);
  for (const std::string& options :
       {machine + " --objective distance", std::string(" m.mtx --hierarchy 2:2")})
    EXPECT_THAT(run("rankfit map" + options).err, AllOf(HasSubstr("verdict"), Not(HasSubstr("bottleneck"))));
  write("ring.mtx", "%%MatrixMarket matrix array integer symmetric\n4 4\n0\n1\n2\n1\n0\n1\n2\n0\n1\n0\n");
  EXPECT_THAT(run("rankfit map m.mtx --distance-matrix ring.mtx --objective time"),
              IsRefusedWith("has no links"));
}

TEST_F(TrialCommand, ACalibratedFilesHostsYieldToTheJobs) {
  const std::string map = " rankfit map m.mtx --machine " + source_path("tests/formats/v2.calibrated.json");
  EXPECT_THAT(run(map).err, HasSubstr("on 8 hosts"));
  EXPECT_THAT(run("SLURM_JOB_NODELIST=node[5-6]" + map).err, HasSubstr("on 2 hosts"));
}

}  // namespace
}  // namespace rankfit::test
