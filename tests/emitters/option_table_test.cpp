#include "core/text.hpp"
#include "emitters/launcher_queries.hpp"
#include "tests/support/sandbox.hpp"

namespace rankfit::test {
namespace {

LaunchOptions options_on(std::string_view line, std::string_view library = "Open MPI v4.1.4") {
  const auto pieces = words(line);
  return launch_options_of(
      RecordedJob(8, {pieces.begin(), pieces.end()}, {}, MpiLibrary::from_version_text(library)));
}

TEST(OptionTable, EachFormOfAnSrunOptionHasTheSameValue) {
  for (const char* line : {"srun -n8 a", "srun -n 8 a", "srun --ntasks=8 a", "srun --ntasks 8 a",
                           "srun -l -J 7 --new 9 -n 8 a -n 3"}) {
    EXPECT_EQ(options_on(line).ranks, 8U) << line;
    EXPECT_EQ(options_on(line).obstacle, "") << line;
  }
}

TEST(OptionTable, SrunOptionsThatCannotBeReplacedAreObstacles) {
  EXPECT_THAT(options_on("srun -ln8 a").obstacle, HasSubstr("joins several options"));
  EXPECT_THAT(options_on("srun --distrib=cyclic a").obstacle, HasSubstr("is abbreviated"));
  EXPECT_THAT(options_on("srun --container-image=x a").obstacle, HasSubstr("srun decides itself"));
}

TEST(OptionTable, AWholeSrunOptionIsNoAbbreviationOfALongerOne) {
  EXPECT_EQ(options_on("srun --mem=4G --threads=2 --extra=x --gpus=4 --time=5 --export=ALL -n 8 a").obstacle,
            "");
}

TEST(OptionTable, MpirunsParametersCountAsItsOptionsAndGiveWayToThem) {
  EXPECT_TRUE(options_on("mpirun -n 8 --mca rmaps_base_mapping_policy node a").is_cyclic);
  EXPECT_FALSE(options_on("mpirun -n 8 --mca rmaps_base_mapping_policy node --map-by core a").is_cyclic);
}

TEST(OptionTable, OversubscriptionIsKnownByTheOptionsAndNotByTheWord) {
  for (const char* line : {"mpirun --oversubscribe a", "mpirun --map-by :OVERSUBSCRIBE a",
                           "mpirun --mca rmaps_base_oversubscribe 1 a"})
    EXPECT_TRUE(options_on(line).oversubscribes) << line;
  for (const char* line : {"mpirun --nooversubscribe a", "mpirun a --oversubscribe"})
    EXPECT_FALSE(options_on(line).oversubscribes) << line;
}

TEST(OptionTable, AVariableMayAllowOversubscriptionToo) {
  for (const char* setting :
       {"OMPI_MCA_rmaps_base_oversubscribe=1", "PRTE_MCA_rmaps_default_mapping_policy=:oversubscribe"}) {
    StartingJob job({"env", setting, "/nowhere/mpirun", "a"});
    job.mpirun = MpiLibrary::from_version_text("Open MPI v4.1.4");
    EXPECT_TRUE(launch_options_of(job).oversubscribes) << setting;
  }
}

TEST(OptionTable, TheRanksOfSeveralProgramsAddUp) {
  EXPECT_EQ(options_on("mpiexec -genv A 1 -n 2 a : -env B=2 -np 6 b", "MPICH Version: 4.0.2").ranks, 8U);
}

TEST(OptionTable, ARecordedJobHasNoneOfOurVariables) {
  const Command line{"env", "SLURM_NTASKS=8", "SLURM_JOB_NODELIST=a", "srun", "a"};
  EXPECT_EQ(launch_options_of(StartingJob(line)).ranks, 8U);
  ::setenv("SLURM_NTASKS", "8", 1);
  EXPECT_EQ(launch_options_of(StartingJob({"srun", "a"})).ranks, 8U);
  EXPECT_EQ(options_on("srun a").ranks, std::nullopt);
  ::unsetenv("SLURM_NTASKS");
}

}  // namespace
}  // namespace rankfit::test
