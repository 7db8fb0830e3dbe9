#include <fmt/format.h>
#include <fmt/ranges.h>

#include "tests/support/testbed.hpp"

namespace rankfit::test {
namespace {

class Launchers : public Testbed {
 protected:
  // CPU numbers interleave, as on many real nodes, so they differ from core numbers.
  void SetUp() override { bring_up("3 --node 'package:2 numa:1 core:2 pu:1(indexes=0,2,1,3)'"); }

  /// The placement in a file as `where` prints it: rank, host and CPU.
  std::string planned(const std::string& map_arguments) const {
    const Result result =
        on_node0("rankfit map rankfit.profile --hostfile hosts --format json " + map_arguments);
    const nlohmann::json document = nlohmann::json::parse(result.out);
    std::string text;
    for (const nlohmann::json& entry : document.at("placement")) {
      text += fmt::format("{} {} {}\n", entry.at("rank").get<int>(), entry.at("host").get<std::string>(),
                          fmt::join(entry.at("cpus").get<std::vector<int>>(), ","));
    }
    return text;
  }

  /// The same, from the profile's rank records.
  static std::string observed(const std::string& profile = "rankfit.profile") {
    std::string text;
    for (const nlohmann::json& record : records("rank", profile)) {
      text += fmt::format("{} {} {}\n", record.at("rank").get<int>(), record.at("host").get<std::string>(),
                          record.at("cpus").get<std::string>());
    }
    return text;
  }

  /// The cost of where the profiled ranks really ran.
  std::uint64_t observed_cost(const std::string& profile) const {
    std::string rankfile;
    for (const nlohmann::json& record : records("rank", profile)) {
      const int cpu = std::stoi(record.at("cpus").get<std::string>());
      rankfile += fmt::format("rank {}={} slot={}:*\n", record.at("rank").get<int>(),
                              record.at("host").get<std::string>(), cpu % 2);
    }
    return cost("--placement " + write("observed", rankfile));
  }

  std::uint64_t cost(const std::string& arguments) const {
    return nlohmann::json::parse(
               on_node0("rankfit evaluate rankfit.profile --hostfile hosts --json " + arguments).out)
        .at("cost")
        .get<std::uint64_t>();
  }

  /// The last line of a summary, without its label.
  static std::string launch_line(const Result& mapped) {
    return std::string(words(mapped.err, "\n").back().substr(16));
  }

  static std::string halo() { return system_open_mpi()->halo() + " 3"; }
};

TEST_F(Launchers, MpirunPutsEveryRankWhereTheRankfileSays) {
  ASSERT_THAT(on_node0("rankfit profile -- mpirun --hostfile hosts -n 11 " + halo()), Succeeds());
  EXPECT_EQ(observed_cost("rankfit.profile"), cost("")) << "the baseline is not mpirun's default";

  const Result mapped = on_node0("rankfit map rankfit.profile --hostfile hosts -o ranks");
  ASSERT_THAT(mapped, Succeeds());
  EXPECT_LT(cost("--placement ranks"), cost(""));
  EXPECT_EQ(on_node0("mpirun -n 11 --rankfile ranks where").out, planned(""));
  ASSERT_THAT(on_node0("rankfit profile -o again -- " + launch_line(mapped)), Succeeds());
  EXPECT_EQ(observed("again"), planned(""));
  EXPECT_EQ(pairs("all", "again"), pairs("all"));
}

TEST_F(Launchers, MpirunGivesARankSeveralCores) {
  ASSERT_THAT(on_node0("rankfit profile -- mpirun --hostfile hosts -n 5 " + halo()), Succeeds());
  ASSERT_THAT(on_node0("rankfit map rankfit.profile --hostfile hosts --cores-per-rank 2 -o ranks"),
              Succeeds());
  EXPECT_EQ(on_node0("mpirun -n 5 --rankfile ranks where").out, planned("--cores-per-rank 2"));
}

TEST_F(Launchers, SrunPutsEveryRankWhereTheHostFileSays) {
  SKIP_UNLESS(has_program("srun"), "needs Slurm");
  ASSERT_THAT(cluster("slurm"), Succeeds());
  const auto in_job = [&](const std::string& command) {
    return on_node0("salloc -Q -N 3 --exclusive bash -c " + shell_word(command));
  };
  ASSERT_THAT(in_job("rankfit profile -- srun -n 11 --cpu-bind=cores " + halo()), Succeeds());
  EXPECT_EQ(observed_cost("rankfit.profile"), cost("--launcher slurm"))
      << "the baseline is not srun's default";

  const Result mapped = in_job("rankfit map rankfit.profile -o order");
  ASSERT_THAT(mapped, Succeeds());
  ASSERT_THAT(in_job("rankfit profile -o again -- env " + launch_line(mapped)), Succeeds());
  std::string hosts;
  for (const nlohmann::json& record : records("rank", "again"))
    hosts += record.at("host").get<std::string>() + "\n";
  EXPECT_EQ(hosts, read("order"));
  EXPECT_EQ(observed_cost("again"), cost("--placement order"));
}

TEST_F(Launchers, ATimeLimitLosesNothing) {
  SKIP_UNLESS(has_program("srun"), "needs Slurm");
  ASSERT_THAT(cluster("slurm"), Succeeds());
  // scancel signals a job as its time limit does, which Slurm counts in whole minutes.
  write("job", "#!/bin/sh\nrankfit profile --snapshot-interval 1000 -- srun " +
                   system_open_mpi()->program("endings") + " hang\n");
  on_node0(
      "job=$(sbatch --parsable -N 2 -n 2 job); until [ -e hanging ]; do sleep 0.1; done; scancel $job; "
      "while squeue -h -j $job | grep -q .; do sleep 0.1; done; timeout 30 sh -c 'until [ -e rankfit.profile "
      "]; do sleep 0.1; done'");
  EXPECT_EQ(pairs("p2p"), (Pairs{{{0, 1}, {40, 5}}, {{1, 0}, {40, 5}}})) << run("cat slurm-*.out; ls -R").out;
  EXPECT_EQ(records("header").at(0).at("complete"), false);
  EXPECT_GT(records("calls").at(0).at("calls").at("MPI_Barrier").at(1), 0);
}

TEST_F(Launchers, RanksOnOtherHostsAreSeenThroughAScriptAndThroughHydra) {
  const auto mpich = std::ranges::find(mpis(), "mpich4", &Mpi::name);
  SKIP_UNLESS(mpich != mpis().end(), "needs Debian's MPICH");
  write("job", "mpirun $* -H node0,node1,node2 -n 3 " + halo());
  for (const std::string& launch :
       {std::string("sh job"), std::string("sh job -x LD_PRELOAD -x RANKFIT_PARTS"),
        mpich->launcher(3) + " -hosts node0,node1,node2 " + mpich->halo() + " 3"}) {
    const Result result = on_node0("rankfit profile -- " + launch);
    EXPECT_THAT(result.err, HasSubstr("wrote rankfit.profile (3 ranks)\n")) << launch;
    EXPECT_EQ(records("rank").at(2).at("host"), "node2");
    EXPECT_EQ(records("node").size(), 1);
  }
}

}  // namespace
}  // namespace rankfit::test
