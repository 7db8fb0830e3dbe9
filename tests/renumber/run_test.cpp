#include <fmt/format.h>

#include <thread>

#include "tests/support/stored_jobs.hpp"

namespace rankfit::test {
namespace {

/// Four real ranks on the made-up hosts a and b, whose partners are on the other host as typed.
class Renumbered : public StoredJobs {
 protected:
  Renumbered() {
    write("m.mtx", "%%MatrixMarket matrix coordinate integer general\n4 4 2\n1 3 1000\n4 2 1000\n");
    run("cp " + mpi().program("where") + " where");
  }

  void SetUp() override { SKIP_UNLESS(system_open_mpi(), "needs Debian's Open MPI"); }

  static Mpi mpi() { return system_open_mpi().value_or(mpis().front()); }

  Result sorted(const std::string& text) const {
    return script("set -o pipefail; STORE=m.mtx; { " + text + "; } | sort");
  }

  void write_program(const std::string& name, const std::string& text) const {
    write(name, "#!/bin/bash\n" + text + "\n");
    run("chmod +x " + name);
  }

  static auto IsRenumbered() {
    return testing::FieldsAre(
        0, "0 a\n1 b\n2 a\n3 b\n",
        AllOf(testing::StartsWith("rankfit: mapped 4 ranks"), HasSubstr("; by renumbering inside MPI\n")));
  }

  static auto RunsAsTypedSince(const std::string& reason) {
    return testing::FieldsAre(0, testing::MatchesRegex("0 a.*\n1 a.*\n2 b.*\n3 b.*\n"),
                              AllOf(HasSubstr("running the command as typed: "), HasSubstr(reason)));
  }
};

TEST_F(Renumbered, PartnersComeToShareAHostAndNothingIsLeft) {
  EXPECT_THAT(sorted("job ./where"), IsRenumbered());
  EXPECT_THAT(sorted("FLAGS=--no-watch job ./where"), IsRenumbered());
  EXPECT_THAT(files(), ElementsAre("app", "m.mtx", "where"));
  EXPECT_EQ(output_of("ls $RANKFIT_STORE/records/running"), "");
}

TEST_F(Renumbered, AFailedJobGetsTheTableOfItsRanks) {
  const Result failed = script("STORE=m.mtx; job ./app status=1");
  EXPECT_THAT(failed, testing::FieldsAre(1, "", HasSubstr(".ranks.txt has the program's number for it")));
  EXPECT_EQ(output_of("cat $RANKFIT_STORE/records/placements/*.ranks.txt"),
            "launcher program\n0 0\n1 2\n2 1\n3 3\n");
  EXPECT_THAT(script("STORE=m.mtx; job ./app").err, Not(HasSubstr("ranks.txt")));
}

TEST_F(Renumbered, SoDoThoseOfAProgramForTheStandardAbi) {
  const std::optional<Mpi> abi = standard_abi();
  SKIP_UNLESS(abi, "needs MPICH 5's mpicc_abi in RANKFIT_MPICC");
  ASSERT_THAT(run(abi->c_compiler() + " -o where " + source_path("tests/programs/renumbering/where.c")),
              Succeeds());
  EXPECT_THAT(sorted("MPI_LAUNCHER=" + shell_word(abi->tool("mpiexec") + " -n") + " job ./where"),
              IsRenumbered());
}

TEST_F(Renumbered, AnyWrapperOrDriverIsAsGoodAsTheLauncher) {
  write_program("ibrun", "# Site wrappers mention $SLURM_PROCID.\nsrun -n 4 \"$@\"");
  write_program("pick-gpu",
                "echo \"rank $PMIX_RANK\" \nexport GPU=$((OMPI_COMM_WORLD_LOCAL_RANK % 2))\nexec \"$@\"");
  const std::string start = "rankfit run m.mtx --node core:2 --network none -- ";
  EXPECT_THAT(sorted(start + "./ibrun ./where"), IsRenumbered());
  EXPECT_THAT(sorted("job ./pick-gpu ./where | grep -v rank"), IsRenumbered());
  EXPECT_THAT(sorted(start + "python3 -c 'import subprocess; subprocess.run([\"./ibrun\", \"./where\"])'"),
              IsRenumbered());
}

TEST_F(Renumbered, AJobBehindAWrapperIsRecordedInItsOwnRanksAndForItsSize) {
  write_program("ibrun", "srun -n $SLURM_NTASKS \"$@\"");
  const std::string job = " rankfit run --node core:2 --network none -- ./ibrun ./app";
  EXPECT_THAT(script("SLURM_NTASKS=4" + job), IsRecordedSince("this job is new"));
  const Result second = script("SLURM_NTASKS=4" + job);
  EXPECT_THAT(second, IsMapped());
  EXPECT_THAT(second.err, AllOf(HasSubstr("the same work takes"), Not(HasSubstr("was not that of"))));
  EXPECT_THAT(script("SLURM_NTASKS=6" + job), IsRecordedSince("SLURM_NTASKS has changed"));
}

/// Behind a script, nothing can be seen beforehand, and there is no launcher to fall back on.
class DoubtedInTheJob : public Renumbered {
 protected:
  DoubtedInTheJob() { write_program("ibrun", "srun -n 4 \"$@\""); }

  Result job(const std::string& program, const std::string& flags = "") const {
    return sorted(
        fmt::format("rankfit run m.mtx --node core:2 --network none {} -- ./ibrun {}", flags, program));
  }
};

TEST_F(DoubtedInTheJob, AProgramThatReadsTheLaunchersRank) {
  EXPECT_THAT(job("./where before=PMIX_RANK"), RunsAsTypedSince("the program reads PMIX_RANK"));
  write("names.c",
        "#include <mpi.h>\n#include <stdlib.h>\nint main(void) { MPI_Init(0, 0); MPI_Finalize(); return "
        "getenv(\"SLURM_PROCID\") != 0; }\n");
  run("mpicc.openmpi names.c -o names");
  EXPECT_THAT(job("./names").err, HasSubstr("as typed: the program reads SLURM_PROCID"));
  EXPECT_THAT(job("./where before=PMIX_RANK", "--via renumber").out,
              testing::MatchesRegex("0 a0\n1 b[23]\n2 a1\n3 b[23]\n"));
}

TEST_F(DoubtedInTheJob, AWrapperThatDoes) {
  write_program("inner", "exec \"$@\" 2>errors.$OMPI_COMM_WORLD_RANK");
  write_program("outer", "PATH=$PWD:$PATH exec inner \"$@\"");
  EXPECT_THAT(job("./outer ./where"), RunsAsTypedSince("/inner' reads OMPI_COMM_WORLD_RANK"));
  EXPECT_THAT(job("./inner ./where"), RunsAsTypedSince("/inner' reads OMPI_COMM_WORLD_RANK"))
      << "the script that starts the job has this one among its arguments too";
  write("settings.sh", "export PART=$PMIX_RANK\n");
  write_program("sourcing", "source settings.sh; exec \"$@\"");
  EXPECT_THAT(job("./sourcing ./where"), RunsAsTypedSince("/sourcing' reads PMIX_RANK"));
  write_program("beside", "\n. \"$(dirname \"$0\")/settings.sh\"\nexec \"$@\"");
  EXPECT_THAT(job("./beside ./where"), RunsAsTypedSince("/beside' reads PMIX_RANK"));
  write_program("hidden", "export MPI_RANK=$(printenv PMIX_\"RANK\"); exec \"$@\"");
  EXPECT_THAT(job("./hidden ./where"), RunsAsTypedSince("sets a variable by the launcher's rank"));
}

TEST_F(DoubtedInTheJob, WhatAScriptPrintsMayChooseTheInput) {
  run("touch in.{0..3}");
  for (const std::string text : {"input() {\necho in.$PMIX_RANK\n}\nexec \"$@\" <$(input)",
                                 "name=$(\necho in.$PMIX_RANK\n)\nexec \"$@\" <$name",
                                 "for i in 1; do\necho $PMIX_RANK\ndone | \"$@\""}) {
    write_program("picks", text);
    EXPECT_THAT(job("./picks ./where"), RunsAsTypedSince("/picks' reads PMIX_RANK")) << text;
  }
}

TEST_F(DoubtedInTheJob, AWrappersHelperReadsTheLaunchersRank) {
  run("touch in.{0..3}; mkdir tools");
  write_program("tools/which.sh", "echo in.$PMIX_RANK");
  write_program("piped", "tools/which.sh | \"$@\"");
  EXPECT_THAT(job("./piped ./where"), RunsAsTypedSince("/piped' reads PMIX_RANK"));
  write_program("tools/name-input", "echo in.$PMIX_RANK");
  write_program("searched", "exec \"$@\" <$(PATH=tools name-input)");
  EXPECT_THAT(job("./searched ./where"), RunsAsTypedSince("name-input' reads PMIX_RANK"));
}

TEST_F(Renumbered, ALauncherInAScriptMayNotNumberItsStreams) {
  write_program("labelled", "mpirun.openmpi --oversubscribe --tag-output -n 4 ./where");
  EXPECT_THAT(script("rankfit run m.mtx --force -- ./labelled").err,
              HasSubstr("as typed: '--tag-output' goes by the launcher's ranks"));
}

TEST_F(Renumbered, OfAScriptsJobsTheRecordedOneIsRenumbered) {
  write_program("both", "test -d ../again && srun -n 4 ./where | sort >before; srun -n 4 ./app");
  const std::string job = "rankfit run --node core:2 --network none -- ./both";
  EXPECT_THAT(script(job), IsRecordedSince("this job is new"));
  EXPECT_THAT(script("mkdir ../again; " + job), IsMapped());
  EXPECT_EQ(read("before"), "0 a\n1 a\n2 b\n3 b\n");
}

TEST_F(Renumbered, AWrapperThatChoosesDevicesByTheLaunchersRankIsNotReorderedEither) {
  write_program("inner", "CUDA_VISIBLE_DEVICES=$((PMIX_RANK % 2)) exec \"$@\"");
  write_program("outer", "PATH=$PWD:$PATH exec inner \"$@\"");
  EXPECT_THAT(sorted("job ./inner ./where"), RunsAsTypedSince("it also chooses CPUs or devices"));
  EXPECT_THAT(sorted("job ./outer ./where"), RunsAsTypedSince("reads PMIX_RANK"));
  EXPECT_THAT(sorted("job ./outer ./where"), RunsAsTypedSince("it also chooses CPUs or devices"));
}

TEST_F(DoubtedInTheJob, RanksTradeOnlyWithThoseOfTheSameArgumentsAndFolder) {
  write_program("by-arguments", "exec ./where $SLURMD_NODENAME");
  write_program("by-folder", "mkdir -p $SLURMD_NODENAME; cd $SLURMD_NODENAME; exec ../where");
  EXPECT_THAT(job("./by-arguments", "--via renumber"), RunsAsTypedSince("no gain"));
  EXPECT_THAT(job("./by-folder", "--via renumber"), RunsAsTypedSince("no gain"));
  write_program("each", "exec ./where $PMIX_RANK");
  EXPECT_THAT(job("./each", "--via renumber"), RunsAsTypedSince("no two ranks have the same program"));
}

TEST_F(DoubtedInTheJob, APluginThatPassesThePreloadByIsNeverRenumbered) {
  write("plugin.c",
        "#include <mpi.h>\nint own_rank(void) { int r; MPI_Comm_rank(MPI_Comm_f2c(0), &r); return r; }\n");
  ASSERT_THAT(run("mpicc.openmpi -shared -fPIC plugin.c -o plugin.so"), Succeeds());
  EXPECT_THAT(job("./where plugin=./plugin.so", "--via renumber"),
              RunsAsTypedSince("plugin.so calls MPI_Comm_rank past any preloaded library"));
}

TEST_F(DoubtedInTheJob, AJobOfAnotherSizeOrWithoutMpi) {
  write("m.mtx", "%%MatrixMarket matrix coordinate integer general\n6 6 1\n1 6 1000\n");
  EXPECT_THAT(job("./where"), RunsAsTypedSince("the input is for 6 ranks, and the job has 4"));
  EXPECT_THAT(job("true"), testing::FieldsAre(0, "", HasSubstr("no rank has started MPI")));
}

TEST_F(DoubtedInTheJob, AStrictRunEndsBeforeTheProgramDoesAnything) {
  EXPECT_THAT(job("./where before=PMIX_RANK", "--strict"),
              IsRefusedWith("not running the program: the program reads PMIX_RANK"));
  EXPECT_THAT(job("./where", "--strict"), IsRenumbered());
}

TEST_F(Renumbered, WhatTheRanksFindSendsTheNextRunByTheLauncher) {
  write_program("inner", "exec \"$@\" 2>errors.$OMPI_COMM_WORLD_RANK");
  write_program("outer", "PATH=$PWD:$PATH exec inner \"$@\"");
  EXPECT_THAT(sorted("job ./outer ./where"), RunsAsTypedSince("reads OMPI_COMM_WORLD_RANK"));
  EXPECT_THAT(
      script("rankfit doctor -- srun -n 4 ./outer ./where").out,
      testing::ContainsRegex("would be mapped by Slurm's host file, as the wrapper '.*/inner' reads"));
  // The stand-in takes no notice of the file.
  const Result next = sorted("FLAGS=--verify job ./outer ./where");
  EXPECT_THAT(next.err,
              AllOf(HasSubstr("; by Slurm's host file\n"), HasSubstr("not verified: 2 of 4 ranks")));
}

TEST_F(Renumbered, ANodeWithoutThePreloadLeavesTheJobAsTyped) {
  write_program("container", "[ $SLURMD_NODENAME = a ] || unset LD_PRELOAD; exec \"$@\"");
  EXPECT_THAT(sorted("job ./container ./where"),
              RunsAsTypedSince("not every rank has loaded rankfit's library"));
  EXPECT_THAT(actions(), ElementsAre("as-typed"));
}

TEST_F(Renumbered, APlannerThatIsKilledLeavesTheJobAsTyped) {
  write_program("hog", "kill -KILL $PPID");
  EXPECT_THAT(sorted("FLAGS='--heuristic exec:./hog' job ./where"),
              RunsAsTypedSince("mapping ended with the signal"));
  // The planner is rankfit's first child, and here the ranks have not even started.
  write_program("ibrun",
                "read -r planner _ </proc/$PPID/task/$PPID/children; kill -KILL $planner; srun -n 4 \"$@\"");
  EXPECT_THAT(sorted("rankfit run m.mtx -- ./ibrun ./where"),
              RunsAsTypedSince("mapping ended with the signal"));
}

TEST_F(Renumbered, VerifyAsksMpiAndLooksAgainAtTheEnd) {
  EXPECT_THAT(sorted("FLAGS='--verify --strict' job ./where").err,
              HasSubstr("verified: all 4 ranks ran on their planned hosts and cores"));
  SKIP_UNLESS(std::thread::hardware_concurrency() > 1, "needs two CPUs");
  EXPECT_THAT(sorted("FLAGS='--verify --strict' job ./where move"),
              testing::FieldsAre(
                  1, testing::_,
                  AllOf(HasSubstr("not verified: 0 of 4"), HasSubstr("rank 3 has moved from the CPUs"))));
}

TEST_F(Renumbered, ATrialRenumbersTooAndRunFollowsItsWinner) {
  write_program("timed", "srun -n 4 ./where | grep -q '^2 a' && echo took 1 || echo took 2");
  const std::string rest = " m.mtx --node core:2 --network none ";
  const Result trial =
      script("rankfit trial" + rest + "--runs 2 --placements 1 --timer 'took (.*)' --json -- ./timed");
  ASSERT_THAT(trial, Succeeds());
  EXPECT_DOUBLE_EQ(nlohmann::json::parse(trial.out).at("speedup"), 2);
  EXPECT_THAT(script("rankfit run" + rest + "-- ./timed"),
              testing::FieldsAre(0, "took 1\n", HasSubstr("as the winner of m.mtx.trial")));
}

TEST_F(Renumbered, DoctorSaysWhetherAndHowALineWouldBeMapped) {
  const auto answer = [&](const std::string& line) {
    return script("rankfit doctor -- " + line + " | grep 'launch line'").out;
  };
  EXPECT_THAT(answer("srun -n 4 --cpu-bind=map_cpu:0,1 ./where"),
              HasSubstr("be mapped by renumbering inside MPI"));
  EXPECT_THAT(answer("srun -n 4 python3 a.py"),
              HasSubstr("by Slurm's host file, as the program is an interpreter"));
  EXPECT_THAT(answer("srun -n 4 --exact python3 a.py"),
              AllOf(HasSubstr("PROBLEM"), HasSubstr("would run as typed"), HasSubstr("--via renumber")));
  EXPECT_THAT(answer("srun -n 4 --label ./where"), HasSubstr("as '--label' goes by the launcher's ranks"));
}

}  // namespace
}  // namespace rankfit::test
