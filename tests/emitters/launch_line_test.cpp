#include "core/text.hpp"
#include "emitters/formats.hpp"
#include "emitters/launchers/openmpi/openmpi.hpp"
#include "emitters/launchers/slurm/slurm.hpp"
#include "emitters/line/shown_line.hpp"
#include "tests/support/generators.hpp"
#include "tests/support/sandbox.hpp"

namespace rankfit::test {
namespace {

Command command(std::string_view line) {
  const auto pieces = words(line);
  return {pieces.begin(), pieces.end()};
}

std::string relaunch(const Format& format, std::string_view launch,
                     const std::string& library = "Open MPI v4.1.4", const std::string& file = "f") {
  const Job job{8, command(launch), {"./app", "my input"}, library};
  const Machine machine = hierarchy("4:2");
  Random random(1);
  return shown_line(format.launcher->start(
      {job, launch_options_of(job), machine, random_placement(random, 8, machine), file}));
}

TEST(LaunchLine, KeepsTheUsersOptionsAndReplacesTheirPlacement) {
  EXPECT_EQ(relaunch(openmpi_format,
                     "time mpirun -np 8 --map-by node -x A=1 --mca btl self --hostfile h ./app --map-by me"),
            "time mpirun -np 8 -x A=\"$A\" --mca btl self --rankfile f ./app --map-by me");
  EXPECT_EQ(relaunch(openmpi_format, "mpirun -n 2 a : -n 6 --bind-to core b", "Open MPI v5.0.8"),
            "mpirun -n 2 -H node0:4,node1:4 --map-by rankfile:file=f a : -n 6 b");
  EXPECT_EQ(relaunch(slurm_format, "srun -N2 --ntasks-per-node 4 --mpi=pmix -l ./app -N 3"),
            "SLURM_HOSTFILE=f srun -n 8 --distribution=arbitrary --cpu-bind=cores --mpi=pmix -l ./app -N 3");
}

TEST(LaunchLine, IsMadeAnewForAnotherLauncherAndQuotesText) {
  EXPECT_EQ(relaunch(openmpi_format, "./job.sh", "Open MPI v4.1.4", "a $b"),
            "mpirun -n 8 --rankfile 'a $b' ./app 'my input'");
}

const std::vector<Variable> variables{{"LIST", "ours", true}};

TEST(LaunchLine, MpirunPassesAVariableToEveryProgram) {
  EXPECT_EQ(mpirun_passing(command("mpirun -n 1 a : -x LIST=theirs -n 1 b -x c"), 0, variables, {}),
            command("mpirun -x LIST=ours -n 1 a : -x LIST=ours:theirs -n 1 b -x c"));
  EXPECT_EQ(mpirun_passing(command("mpirun a"), 0, variables, {"X=1"}),
            command("mpirun --mca mca_base_env_list X=1;LIST=ours a"));
}

TEST(LaunchLine, SrunPassesAVariableWhateverItExports) {
  EXPECT_EQ(srun_passing(command("srun -n 2 a"), 0, variables), command("srun -n 2 a"));
  EXPECT_EQ(srun_passing(command("srun --export=NONE a"), 0, variables), command("srun --export=LIST a"));
  EXPECT_EQ(srun_passing(command("srun --export ALL,LIST=theirs a"), 0, variables),
            command("srun --export=ALL,LIST=ours:theirs a"));
}

TEST(LaunchLine, ALauncherIsNotLookedForAmongAScriptsArguments) {
  EXPECT_EQ(find_launcher(command("env A=/x/mpirun time -p /opt/mpirun.openmpi a"), mpirun_names), 4);
  for (const char* line : {"./mpirun.job", "./run.sh mpirun 2", "time ./run.sh mpirun"}) {
    EXPECT_EQ(find_launcher(command(line), mpirun_names), std::nullopt) << line;
  }
}

using LaunchFiles = Sandbox;

TEST_F(LaunchFiles, SettingsThatWouldClashWithThePreloadAreMetOrRefused) {
  const auto passing = [](const std::string& line) {
    return mpirun_passing(command(line), 0, variables, {});
  };
  EXPECT_THAT(passing("mpirun --mca mca_base_env_list_delimiter , --mca mca_base_env_list A=1,B=2 a"),
              testing::Contains("A=1,B=2,LIST=ours"));
  EXPECT_THAT(refusal([&] { passing("mpirun --app file"); }), HasSubstr("--app file"));
  EXPECT_THAT(refusal([&] {
                passing("mpirun a --tune x : --tune " + write("tune", "-x A=1\n-x LIST=theirs\n") + " a");
              }),
              HasSubstr("tune:2: "));
}

TEST(LaunchLine, PoliciesThatWouldClashWithARankfileAreDropped) {
  ::setenv("OMPI_MCA_rmaps_base_mapping_policy", "core", 1);
  EXPECT_EQ(relaunch(openmpi_format, "mpirun -n 8 --mca hwloc_base_use_hwthreads_as_cpus 1 a"),
            "env -u OMPI_MCA_rmaps_base_mapping_policy mpirun -n 8 --rankfile f a");
  ::unsetenv("OMPI_MCA_rmaps_base_mapping_policy");
}

}  // namespace
}  // namespace rankfit::test
