#include <fmt/format.h>

#include <fstream>

#include "core/text.hpp"
#include "tests/support/mpi.hpp"

namespace rankfit::test {
namespace {

/// Dry runs of a compiled MPI program, ./app, with launchers that only stand in.
class LaunchLines : public Sandbox {
 protected:
  LaunchLines() {
    write("wrap.sh", "#!/bin/sh\nexport ROCR_VISIBLE_DEVICES=$SLURM_LOCALID\nexec \"$@\"\n");
    run(
        fmt::format("chmod +x wrap.sh; mkdir ../bin; cp {} app; for name in srun mpiexec mpirun ibrun "
                    "mpibind; do ln -s {} ../bin/$name; "
                    "done; for name in gpu_tile_compact.sh set_gpu_rank singularity python3; do cp wrap.sh "
                    "../bin/$name; done",
                    mpis().front().program("pattern"), source_path("tests/programs/stand_in_launcher")));
  }

  /// Each rank's partner is half the job away.
  Result planned(const std::string& variables, std::uint32_t ranks, const std::string& flags,
                 std::string_view line) const {
    return run(
        fmt::format("PATH=$PWD/../bin:$PATH {} rankfit run --grid 2x{} --grid-weights 1000,1 --dry-run "
                    "--network none --effort fast {} -- {}",
                    variables, ranks / 2, flags, line));
  }

  /// The same in a Slurm job of four nodes with eight ranks each.
  Result in_job(const std::string& variables, std::uint32_t ranks, const std::string& flags,
                std::string_view line) const {
    return planned("SLURM_JOB_NODELIST=n[1-4] SLURM_NTASKS=32 SLURM_NTASKS_PER_NODE=8 " + variables, ranks,
                   "--node 'package:2 core:16 pu:2' " + flags, line);
  }

  void link_with_cray_mpich() const {
    write("main.c", "int main(void) { return 0; }");
    ASSERT_THAT(run("cc -shared main.c -o libmpi_cray.so.12 -Wl,-soname,libmpi_cray.so.12 && "
                    "cc main.c -o app -Wl,--no-as-needed,-rpath,$PWD libmpi_cray.so.12"),
                Succeeds());
  }
};

MATCHER_P(RunsAsTypedSince, reason, "") {
  return arg.err.starts_with("rankfit: running the command as typed") &&
         arg.err.find(reason) != std::string::npos;
}

TEST_F(LaunchLines, ThoseOfRealCentresAreMappedAndStayAsTyped) {
  std::ifstream table(source_file("tests/data/launch-lines.tsv"));
  int lines = 0;
  for (std::string row; std::getline(table, row);) {
    if (row.starts_with('#')) continue;
    const std::vector<std::string_view> fields = split(row, '\t');
    const auto nodes = parse_digits(fields[2]).value();
    const auto ranks = static_cast<std::uint32_t>(parse_digits(fields[3]).value());
    std::ofstream hosts("nodes");
    for (std::uint32_t rank = 0; rank < ranks; ++rank) hosts << 'n' << rank / (ranks / nodes) << std::endl;
    const std::string job =
        fields[1] == "pbs" ? "PBS_NODEFILE=nodes" : fmt::format("SLURM_JOB_NODELIST=n[1-{}]", nodes);
    const Result result =
        planned(fmt::format("{} {}", job, fields[4]), ranks, "--strict --objective distance", fields[5]);
    EXPECT_THAT(result, testing::FieldsAre(0, testing::_, HasSubstr("by renumbering inside MPI"))) << row;
    EXPECT_EQ(words(result.out, " \n").size(), words(fields[5]).size()) << result;
    EXPECT_THAT(result.out, testing::StartsWith(std::string(fields[5].substr(0, fields[5].find("OMP_")))))
        << row;
    ++lines;
  }
  EXPECT_EQ(lines, 40);
}

TEST_F(LaunchLines, SlurmsHostFileKeepsEveryOptionForCpusAndGpus) {
  const std::string options =
      "-c 7 --cpu-bind=map_cpu:49,57 --gpus-per-task=1 --gpu-bind=closest --hint=nomultithread";
  const Result result = in_job("SLURM_CPUS_PER_TASK=7", 32, "", "srun -N 4 " + options + " python3 a.py");
  EXPECT_THAT(result.out, testing::MatchesRegex("SLURM_HOSTFILE=[^ ]+ srun -n 32 --distribution=arbitrary " +
                                                options + " env -u SLURM_HOSTFILE python3 a.py\n"));
  EXPECT_THAT(result.err, HasSubstr("; by Slurm's host file\n"));
}

TEST_F(LaunchLines, AMissingLauncherIsNoReasonToForceRenumbering) {
  EXPECT_THAT(in_job("", 32, "", "./nosuch ./app").err,
              AllOf(HasSubstr("there is no such program"), Not(HasSubstr("--via"))));
}

TEST_F(LaunchLines, TasksWithoutAPathAreNotStartedThroughEnv) {
  EXPECT_THAT(in_job("", 32, "", "srun --export=NONE /usr/bin/python3 a.py").out,
              testing::EndsWith("arbitrary --export=NONE /usr/bin/python3 a.py\n"));
  EXPECT_THAT(in_job("SLURM_EXPORT_ENV=A=1", 32, "", "srun /usr/bin/python3 a.py").out,
              testing::EndsWith("arbitrary /usr/bin/python3 a.py\n"));
}

TEST_F(LaunchLines, NodesOfUnevenSizeGetNoHostFile) {
  EXPECT_THAT(planned("SLURM_JOB_NODELIST=n[1-4] SLURM_JOB_CPUS_PER_NODE='2,10(x3)'", 16, "--node core:10",
                      "srun -n 16 python3 a.py"),
              RunsAsTypedSince("decides itself which of the job's nodes get how many"));
}

TEST_F(LaunchLines, VariablesForTheStreamsCountAsTheirOptions) {
  EXPECT_THAT(in_job("SLURM_STDINMODE=in.%t", 32, "", "srun ./app").err, HasSubstr("by Slurm's host file"));
}

TEST_F(LaunchLines, AStepThatNamesItsNodesHasTheRanksThatANewSlurmGivesIt) {
  EXPECT_THAT(in_job("", 64, "--via launcher", "srun -N4 --ntasks-per-node=16 ./app").out,
              HasSubstr("srun -n 64 "));
  EXPECT_THAT(in_job("", 16, "--via launcher", "srun -N2 -w n1,n2 ./app").out, HasSubstr("srun -n 16 "));
  EXPECT_THAT(in_job("", 32, "", "srun -N2 -w n1,n2 ./app"),
              RunsAsTypedSince("is for 32 ranks, and the job has 16"));
}

TEST_F(LaunchLines, TheHostFileIsNotUsedWhereTheCountsOrTheCpusCouldChange) {
  const auto reordered = [&](std::uint32_t ranks, const std::string& options) {
    return in_job("", ranks, "--via launcher", "srun " + options + " ./app");
  };
  EXPECT_THAT(reordered(30, "-n 30"),
              RunsAsTypedSince("decides itself which of the job's nodes get how many"));
  EXPECT_THAT(reordered(16, "-N 2 -n 16"),
              RunsAsTypedSince("decides itself which of the job's nodes get how many"));
  EXPECT_THAT(reordered(32, "-m block:block"), RunsAsTypedSince("may change the ranks' CPUs"));
  EXPECT_THAT(reordered(32, "-m plane=2"), RunsAsTypedSince("your own order of ranks"));
}

TEST_F(LaunchLines, NorWhereSlurmsMapOfTheNodesMayBeTooLongForMpiInit) {
  const std::string start =
      "PATH=$PWD/../bin:$PATH SLURM_JOB_NODELIST=n[1-16] rankfit run --grid 12x8x8 --dry-run --network none "
      "--node core:48 --effort fast ";
  EXPECT_THAT(run(start + "-- srun -n 768 python3 a.py"), RunsAsTypedSince("MPI_Init may fail beyond 900"));
  EXPECT_THAT(run(start + "--bind -- srun -n 768 python3 a.py"),
              RunsAsTypedSince("MPI_Init may fail beyond 900"));
  EXPECT_THAT(run(start + "-- srun -n 768 ./app").err, HasSubstr("by renumbering inside MPI"));
}

TEST_F(LaunchLines, NothingOfOursIsStartedInsideAContainer) {
  const std::string line = "srun --environment=env.toml ./app";
  EXPECT_EQ(in_job("", 32, "", line).out, line + "\n");
  EXPECT_THAT(in_job("", 32, "--via launcher", line).out,
              AllOf(HasSubstr("arbitrary"), Not(HasSubstr("rankfit"))));
  EXPECT_THAT(in_job("", 32, "--bind", line), RunsAsTypedSince("--environment"));
}

TEST_F(LaunchLines, CrayMpichGetsItsTwoVariablesAndNothingElse) {
  link_with_cray_mpich();
  const std::string variables = "MPICH_RANK_REORDER_METHOD=3 MPICH_RANK_REORDER_FILE=[^ ]+ ";
  EXPECT_THAT(in_job("", 32, "--via launcher", "srun -c 4 -m block:block ./app").out,
              testing::MatchesRegex(variables + "srun -c 4 -m block:block ./app\n"));
  EXPECT_THAT(in_job("", 32, "--via launcher", "mpiexec -n 32 -d 8 --cpu-bind depth ./app").out,
              testing::MatchesRegex(variables + "mpiexec -n 32 -d 8 --cpu-bind depth ./app\n"));
  for (const std::string flags : {"--via launcher", "--bind"})
    EXPECT_THAT(in_job("", 32, flags, "srun --export=NONE ./app").out,
                HasSubstr("--export=MPICH_RANK_REORDER_METHOD,MPICH_RANK_REORDER_FILE"))
        << flags;
  EXPECT_THAT(in_job("", 32, "", "srun -l ./app"),
              RunsAsTypedSince("would not change the launcher's numbers either"));
}

TEST_F(LaunchLines, ALoadedCrayModuleDoesNotMakeAProgramCrays) {
  EXPECT_THAT(in_job("CRAY_MPICH_VERSION=8", 32, "--via launcher", "srun ./app").err,
              HasSubstr("by Slurm's host file"));
  EXPECT_THAT(in_job("CRAY_MPICH_VERSION=8", 32, "", "srun python3 a.py"),
              RunsAsTypedSince("nothing shows that the program uses"));
}

TEST_F(LaunchLines, PalsCountsItsDepthInHardwareThreads) {
  link_with_cray_mpich();
  EXPECT_THAT(in_job("", 32, "--bind", "mpiexec -n 32 --ppn 8 --depth=8 --cpu-bind depth ./app").out,
              HasSubstr("+cpus=0-7/8-15/"));
}

TEST_F(LaunchLines, OurCoresNeverChangeWhichGpuSlurmGivesATask) {
  for (const std::string option : {"--gpus-per-task=1", "--gpu-bind=single:1"})
    EXPECT_THAT(in_job("", 32, "--bind", "srun " + option + " ./app"), RunsAsTypedSince(option));
}

TEST_F(LaunchLines, ARankGetsEightCoresWhereSlurmCountsCoresAsCpus) {
  const auto bound = [&](const std::string& cpus) {
    return in_job("SLURM_JOB_CPUS_PER_NODE='" + cpus + "(x4)'", 16, "--bind", "srun -n 16 -c 8 ./app").out;
  };
  EXPECT_THAT(bound("32"), AllOf(HasSubstr("+cpus=0-15/16-31/"), HasSubstr(" -c 8 ")));
  EXPECT_THAT(bound("64"), HasSubstr("+cpus=0-7/8-15/"));
}

TEST_F(LaunchLines, ARankWithChildProcessesGetsTheSpareCores) {
  EXPECT_THAT(in_job("", 32, "--bind", "srun ./app").out, HasSubstr("+cpus=0-1/"));
  EXPECT_THAT(in_job("", 32, "--bind", "srun " + mpis().front().program("endings")).out,
              HasSubstr("+cpus=0-7/"));
}

TEST_F(LaunchLines, AJobThatOwnsPartOfANodeKeepsItsCpus) {
  const auto mpich = std::ranges::find(mpis(), "mpich4", &Mpi::name);
  SKIP_UNLESS(mpich != mpis().end(), "needs Debian's MPICH");
  write("pbs", "n0\nn0\nn1\nn1\n");
  write("sge", "n0 2 a.q@n0 0,2:0,3\nn1 2 a.q@n1 1,2:1,3\n");
  const std::string line = mpich->tool("mpiexec") + " -n 4 " + mpich->program("pattern");
  for (const std::string job : {"PBS_NODEFILE=pbs", "PE_HOSTFILE=sge", "LSB_MCPU_HOSTS='n0 2 n1 2'"}) {
    EXPECT_THAT(planned(job, 4, "--node 'package:2 core:4'", line),
                testing::FieldsAre(0, line + "\n", HasSubstr("mapped 4 ranks")))
        << job;
    EXPECT_THAT(planned(job, 4, "--node 'package:2 core:4' --bind", line),
                RunsAsTypedSince("has 2 of the 8 cores of n0"))
        << job;
  }
}

TEST_F(LaunchLines, HostsThatTheLauncherDoesNotUseAreNeverPlannedFor) {
  SKIP_UNLESS(system_open_mpi(), "needs Debian's Open MPI");
  write("pbs", "n0\nn0\nn1\nn1\n");
  write("m.json", R"({"node": "core:4", "hosts": "n0,n1"})");
  const std::string job = fmt::format("-- mpirun.openmpi --map-by :OVERSUBSCRIBE --bind-to none -n 4 {}",
                                      system_open_mpi()->program("where"));
  for (const std::string start :
       {"PBS_NODEFILE=pbs rankfit run --grid 2x2 --grid-weights 1000,1 --no-watch --via launcher ",
        "rankfit run --grid 2x2 --grid-weights 1000,1 --no-watch --machine m.json --via launcher "})
    EXPECT_THAT(run(start + job), AllOf(Succeeds(), RunsAsTypedSince("no gain"))) << start;
}

}  // namespace
}  // namespace rankfit::test
