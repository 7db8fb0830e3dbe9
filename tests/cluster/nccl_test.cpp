#include "tests/support/gpus.hpp"
#include "tests/support/testbed.hpp"

namespace rankfit::test {
namespace {

using NcclOnCluster = Testbed;

TEST_F(NcclOnCluster, ARingOverAlternatingLeavesComesToCrossThemTwice) {
  bring_up("6 --leaves 2 --node 'package:1 core:2 pu:1'");
  if (IsSkipped() || HasFatalFailure()) return;
  ASSERT_THAT(run(nccl_job_build(system_open_mpi()->compiler)), Succeeds());
  write("topology.conf",
        "SwitchName=a Nodes=node[0-2]\nSwitchName=b Nodes=node[3-5]\nSwitchName=top Switches=a,b\n");
  const std::string job =
      "rankfit run --network topology.conf -- mpirun --host node0:2,node3:2,node1:2,node4:2,node2:2,node5:2 "
      "-n 12 ./app allreduce 20 1200000";
  const auto uplink_bytes = [&](const std::string& said) {
    cluster("bytes --reset");
    EXPECT_THAT(on_node0(job).err, HasSubstr(said));
    return std::stod(cluster("bytes | awk '$1 == \"uplinks\" { print $2 }'").out);
  };
  const double as_typed = uplink_bytes("is recorded in");
  EXPECT_NEAR(uplink_bytes("mapped 12 ranks") / as_typed, 1.0 / 3, 0.05);
  EXPECT_NEAR(uplink_bytes("as an earlier search found") / as_typed, 1.0 / 3, 0.05);
}

}  // namespace
}  // namespace rankfit::test
