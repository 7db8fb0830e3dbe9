#include "tests/support/testbed.hpp"

namespace rankfit::test {
namespace {

using CollectorsOnCluster = Testbed;

TEST_F(CollectorsOnCluster, StacksComeFromAllHostsAndTheReportAdvisesToRemap) {
  bring_up("4 --node 'package:1 core:4 pu:1'");
  if (IsSkipped() || HasFatalFailure()) return;
  const std::string mpirun = "mpirun --hostfile hosts -n 16 ";
  const Result hang = on_node0("rankfit profile --hang-timeout 1 --abort-on-hang -o hung -- " + mpirun +
                               system_open_mpi()->program("ranks") + " skip-barrier");
  EXPECT_EQ(hang.status, 124) << hang;
  EXPECT_THAT(hang.err, AllOf(HasSubstr("rank 1 waits in MPI_Recv for rank 0"),
                              HasSubstr("ranks 0,2-15 wait in MPI_Barrier")));

  ASSERT_THAT(cluster("shape 20mbit"), Succeeds());
  ASSERT_THAT(
      on_node0("rankfit profile --collect trace -o p -- " + mpirun + system_open_mpi()->halo() + " 10"),
      Succeeds());
  const Result report = run("rankfit report p --json --bandwidth nic=20Mbit/s");
  ASSERT_THAT(report, Succeeds());
  EXPECT_EQ(nlohmann::json::parse(report.out).at("advice").at(0).at("kind"), "remap") << report.out;
  EXPECT_THAT(run("rankfit export p --format chrome -o trace.json").err, HasSubstr("aligned"));
}

}  // namespace
}  // namespace rankfit::test
