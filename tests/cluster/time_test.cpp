#include <fmt/format.h>

#include "tests/support/testbed.hpp"
#include "topology/machine_file.hpp"

namespace rankfit::test {
namespace {

using LinkProbeOnEachMpi = EachMpi;
FOR_EACH_MPI(LinkProbeOnEachMpi);

TEST_P(LinkProbeOnEachMpi, AnswersEachKindOfRequest) {
  const Result result =
      run(fmt::format("printf '1 1000 1 0 1\\n2 50000 1 1 0\\n3 0 1 1 99999\\n0 0 0\\n' | {} {}",
                      mpi().launcher(2), build_path("lib/rankfit/link-probe-" + mpi().built_as)));
  ASSERT_THAT(result, Succeeds());
  const std::vector<std::string_view> lines = words(result.out, "\n");
  ASSERT_EQ(lines.size(), 6) << result.out;
  const auto value = [&](std::size_t line) { return std::stod(std::string(words(lines[line]).back())); };
  EXPECT_TRUE(value(0) == 2 && value(3) > 0 && value(4) > 0 && value(5) == 0) << result.out;
}

using TimeOnCluster = Testbed;

// The shaping counts packet headers, which leaves 96% of a link's rate for the messages. Its bursts add a
// little to that, and a busy host takes some away: calibrate finds 92% to 98%.
auto IsShapedTo(double rate) { return AllOf(::testing::Gt(0.85 * rate), ::testing::Lt(1.03 * rate)); }

TEST_F(TimeOnCluster, CalibrateFindsTheLeavesAndMappingRelievesTheUplinks) {
  bring_up("4 --leaves 2 --node 'package:1 core:2 pu:1'");
  if (IsSkipped() || HasFatalFailure()) return;
  ASSERT_THAT(cluster("shape 40mbit 8mbit"), Succeeds());
  const Result result = on_node0("rankfit calibrate -o m.json -- mpirun --hostfile hosts");
  ASSERT_THAT(result, Succeeds());
  EXPECT_THAT(result.err, AllOf(HasSubstr("node[0-1]"), HasSubstr("node[2-3]")));
  const Speeds speeds = read_machine_file("m.json").speeds;
  EXPECT_THAT(speeds.bandwidth("nic"), IsShapedTo(5e6));
  EXPECT_THAT(speeds.bandwidth("uplink"), IsShapedTo(1e6));

  const std::string job = "mpirun --hostfile hosts -n 8 " + system_open_mpi()->halo() + " 3";
  ASSERT_THAT(on_node0("rankfit profile -o p -- " + job), Succeeds());
  const Result trial = on_node0(
      "rankfit trial p --machine m.json --runs 2 --placements 1 --json --timer 'loop time (\\S+)' -- " + job);
  ASSERT_THAT(trial, Succeeds());
  EXPECT_EQ(nlohmann::json::parse(trial.out).at("placements").at(1).at("failures"), nlohmann::json::array());
  const auto uplink_bytes = [&](const std::string& command) {
    cluster("bytes --reset");
    EXPECT_THAT(on_node0(command), Succeeds());
    return std::stod(cluster("bytes | awk '$1 == \"uplinks\" { print $2 }'").out);
  };
  const double mapped = uplink_bytes("rankfit run p --machine m.json --trial none --strict -- " + job);
  EXPECT_NEAR(mapped / uplink_bytes(job), 0.57, 0.1);
}

TEST_F(TimeOnCluster, TheRunItselfTellsTheRateOfItsLinks) {
  bring_up("2 --node 'package:1 core:4 pu:1'");
  if (IsSkipped() || HasFatalFailure()) return;
  ASSERT_THAT(cluster("shape 20mbit"), Succeeds());
  const std::string ring =
      build_path("bench/" + system_open_mpi()->built_as + "/slow_in_turn") + " 50000 2000 12";
  ASSERT_THAT(on_node0("rankfit profile -o p -- mpirun --hostfile hosts --map-by node -n 8 " + ring),
              Succeeds());
  const Result report = on_node0("rankfit report p --json");
  ASSERT_THAT(report, Succeeds());
  const nlohmann::json mapping = nlohmann::json::parse(report.out).at("mapping");
  EXPECT_EQ(mapping.at("use_it"), true);
  const nlohmann::json& prediction = mapping.at("prediction");
  EXPECT_EQ(prediction.at("replayed"), true);
  EXPECT_THAT(prediction.at("bottlenecks").at(0).at("default").get<double>() /
                  prediction.at("communication_seconds").at("default").get<double>(),
              AllOf(::testing::Gt(0.7 * 2.5e6), ::testing::Lt(1.2 * 2.5e6)));
}

TEST_F(TimeOnCluster, CalibrateUnderSlurmTakesItsNetworkAndRefusesAProgram) {
  SKIP_UNLESS(has_program("slurmctld"), "needs Debian's Slurm");
  bring_up("4 --leaves 2 --node 'package:2 core:1 pu:1'");
  if (IsSkipped() || HasFatalFailure()) return;
  ASSERT_THAT(cluster("slurm"), Succeeds());
  ASSERT_THAT(cluster("shape 40mbit 8mbit"), Succeeds());
  const Result result =
      on_node0("salloc -Q -N 4 --exclusive rankfit calibrate -o m.json -- srun --label --ntasks-per-node=2");
  ASSERT_THAT(result, Succeeds());
  EXPECT_THAT(result.err, AllOf(HasSubstr("from scontrol show topology"), HasSubstr("socket")));
  const Speeds speeds = read_machine_file("m.json").speeds;
  EXPECT_THAT(speeds.bandwidth("nic"), IsShapedTo(5e6));
  EXPECT_THAT(speeds.bandwidth("uplink"), IsShapedTo(1e6));
  EXPECT_THAT(on_node0("rankfit calibrate -- mpirun -n 2 hostname"),
              IsRefusedWith("has the program 'hostname'"));
  EXPECT_THAT(on_node0("rankfit calibrate -- mpirun -n 1"), IsRefusedWith("only one rank"));
}

}  // namespace
}  // namespace rankfit::test
