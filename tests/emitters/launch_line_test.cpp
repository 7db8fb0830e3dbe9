#include "core/text.hpp"
#include "emitters/formats.hpp"
#include "emitters/known_formats.hpp"
#include "emitters/launcher_queries.hpp"
#include "emitters/launchers/openmpi/openmpi.hpp"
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
  const RecordedJob job(8, command(launch), {"./app", "my input"}, MpiLibrary::from_version_text(library));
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

Command through_mpirun(std::string_view line, const EnvironmentList& configured = {}) {
  return mpirun_passing(parse_launch_line(command(line), 0, mpirun_table), variables, configured);
}

Command through(const Format& format, std::string_view line) {
  const RecordedJob job(2, command(line), {}, MpiLibrary::from_version_text("MPICH Version: 4.0.2"));
  return format.launcher->pass_variables(format.launcher->own_line(job).value(), job, variables).command;
}

TEST(LaunchLine, HydraPassesAVariableAndLeavesTheProgramsArgumentsAlone) {
  EXPECT_EQ(through(mpich_format, "mpiexec -n 2 a -genv LIST mine"),
            command("mpiexec -genv LIST ours -n 2 a -genv LIST mine"));
  EXPECT_EQ(through(mpich_format, "mpiexec -genv LIST=theirs a"),
            command("mpiexec -genv LIST=ours:theirs a"));
  EXPECT_EQ(through(mpich_format, "mpiexec -n 1 a : -env LIST theirs -n 1 b"),
            command("mpiexec -genv LIST ours -n 1 a : -env LIST ours:theirs -n 1 b"));
}

TEST(LaunchLine, MpirunPassesAVariableToEveryProgram) {
  EXPECT_EQ(through_mpirun("mpirun -n 1 a : -x LIST=theirs -n 1 b -x c"),
            command("mpirun -x LIST=ours -n 1 a : -x LIST=ours:theirs -n 1 b -x c"));
  EXPECT_EQ(through_mpirun("mpirun a", {"X=1"}), command("mpirun --mca mca_base_env_list X=1;LIST=ours a"));
}

TEST(LaunchLine, SrunPassesAVariableWhateverItExports) {
  EXPECT_EQ(through(slurm_format, "srun -n 2 a"), command("srun -n 2 a"));
  EXPECT_EQ(through(slurm_format, "srun --export=NONE a"), command("srun --export=LIST a"));
  EXPECT_EQ(through(slurm_format, "srun --export ALL,LIST=theirs a"),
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
  EXPECT_THAT(through_mpirun("mpirun --mca mca_base_env_list_delimiter , --mca mca_base_env_list A=1,B=2 a"),
              testing::Contains("A=1,B=2,LIST=ours"));
  EXPECT_THAT(refusal([&] { through_mpirun("mpirun --app file"); }),
              HasSubstr("mpirun passes no variables to the programs of an --app file"));
  EXPECT_THAT(
      refusal([&] {
        through_mpirun("mpirun a --tune x : --tune " + write("tune", "-x A=1\n-x LIST=theirs\n") + " a");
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
