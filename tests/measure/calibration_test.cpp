#include "measure/calibrate/calibration.hpp"

#include <fmt/format.h>

#include <map>

#include "core/statistics/random.hpp"
#include "tests/support/sandbox.hpp"
#include "topology/network/network_file.hpp"
#include "topology/node/hwloc_node.hpp"

namespace rankfit::test {
namespace {

/// Leaves under one spine, whose links are shared equally, measured with some noise. Each host has one rank.
class ModelledCluster : public MessageBenchmark {
 public:
  explicit ModelledCluster(std::vector<std::uint32_t> leaf_of)
      : nics(leaf_of.size(), nic), leaf_of_(std::move(leaf_of)) {
    for (std::size_t host = 0; host < leaf_of_.size(); ++host) names_.push_back(fmt::format("n{}", host));
  }

  const std::vector<std::string>& hosts() const override { return names_; }
  bool bind(std::uint32_t /*rank*/, std::uint32_t /*cpu*/) override { return true; }

  std::vector<double> memory_rates(std::span<const std::uint32_t> ranks) override {
    return std::vector(ranks.size(), 1e10);
  }

  std::vector<double> latencies(std::span<const Pair> ranks) override {
    std::vector<double> values;
    for (const Pair& pair : ranks) values.push_back(noisy(2e-6 + (crosses(pair) ? 2 * uplink_latency : 0)));
    return values;
  }

  std::vector<double> rates(std::span<const Pair> ranks, double /*seconds*/) override {
    std::map<std::uint32_t, double> up;
    std::map<std::uint32_t, double> down;
    for (const Pair& pair : ranks) {
      up[leaf_of_[pair.from]] += crosses(pair) ? 1 : 0;
      down[leaf_of_[pair.to]] += crosses(pair) ? 1 : 0;
    }
    std::vector<double> values;
    for (const Pair& pair : ranks) {
      const double share =
          crosses(pair) ? uplink / std::max(up[leaf_of_[pair.from]], down[leaf_of_[pair.to]]) : nic;
      values.push_back(noisy(std::min({nics[pair.from], nics[pair.to], share})));
      if (disturbed_rounds > 0 && random_.below(3) != 0) values.back() *= 0.3;
    }
    --disturbed_rounds;
    return values;
  }

  Calibration calibrated(const std::string& network = "") {
    description.hosts = parse_hosts(fmt::format("n[0-{}]", names_.size() - 1), {});
    description.nodes.set_default(load_node("core:1", {}));
    if (!network.empty()) description.network = load_network(network);
    return calibrate(*this, description, [](const std::string&) {});
  }

  bool has_found_the_leaves() const {
    std::map<std::uint32_t, std::vector<std::string>> leaves;
    for (std::size_t host = 0; host < names_.size(); ++host) leaves[leaf_of_[host]].push_back(names_[host]);
    return description.network && std::ranges::all_of(leaves, [&](const auto& leaf) {
             return std::ranges::count(description.network->switches, leaf.second, &Switch::hosts) == 1;
           });
  }

  static constexpr double nic = 1e9;
  double uplink = nic;
  double uplink_latency = 0;
  int disturbed_rounds = 0;
  std::vector<double> nics;
  MachineDescription description;

 private:
  bool crosses(const Pair& pair) const { return leaf_of_[pair.from] != leaf_of_[pair.to]; }
  double noisy(double value) { return value * (0.97 + 0.06 * random_.fraction()); }

  std::vector<std::uint32_t> leaf_of_;
  std::vector<std::string> names_;
  Random random_{9};
};

/// One host of 32 cores, on which a core draws 20 GB/s, an L3 cache of four 26, and the memory gives 80.
class ModelledNode : public MessageBenchmark {
 public:
  explicit ModelledNode(std::size_t ranks) : names_(ranks, "a"), cpus_(ranks) {}

  const std::vector<std::string>& hosts() const override { return names_; }
  bool bind(std::uint32_t rank, std::uint32_t cpu) override { return (cpus_[rank] = cpu) < 32; }
  std::vector<double> latencies(std::span<const Pair> ranks) override {
    return std::vector(ranks.size(), 1e-6);
  }
  std::vector<double> rates(std::span<const Pair> ranks, double /*seconds*/) override {
    return std::vector(ranks.size(), 1e10);
  }

  std::vector<double> memory_rates(std::span<const std::uint32_t> ranks) override {
    std::map<std::uint32_t, double> of_cache;
    for (const std::uint32_t rank : ranks) of_cache[cpus_[rank] / 4] += 20e9;
    double sum = 0;
    for (const auto& [cache, wanted] : of_cache) sum += std::min(wanted, 26e9);
    return std::vector(ranks.size(), std::min(sum, 80e9) / static_cast<double>(ranks.size()));
  }

  Speeds::Values bandwidths() {
    MachineDescription description;
    description.hosts = parse_hosts("a", {});
    description.nodes.set_default(load_node("l3:8 core:4", {}));
    calibrate(*this, description, [](const std::string&) {});
    return description.speeds.bandwidths;
  }

 private:
  std::vector<std::string> names_;
  std::vector<std::uint32_t> cpus_;
};

std::vector<std::uint32_t> in_leaves(std::uint32_t leaves, std::uint32_t size, bool is_shuffled = false) {
  std::vector<std::uint32_t> leaf_of;
  for (std::uint32_t host = 0; host < leaves * size; ++host) leaf_of.push_back(host / size);
  if (is_shuffled) Random(leaves).shuffle(leaf_of);
  return leaf_of;
}

using Calibrating = Sandbox;

TEST_F(Calibrating, FindsLeavesAndRatesWithPairsInProportionToTheHosts) {
  struct Case {
    std::uint32_t leaves;
    std::uint32_t size;
    double uplink;  // in NICs; from 1 on, only contention shows it
    bool is_shuffled;
  };
  for (const Case& one : {Case{2, 4, 0.05, false}, Case{4, 4, 0.5, true}, Case{2, 8, 1, true},
                          Case{4, 16, 2, false}, Case{16, 16, 1, false}}) {
    SCOPED_TRACE(fmt::format("{} leaves of {}", one.leaves, one.size));
    ModelledCluster cluster(in_leaves(one.leaves, one.size, one.is_shuffled));
    cluster.uplink = one.uplink * ModelledCluster::nic;
    const Calibration result = cluster.calibrated();
    EXPECT_TRUE(cluster.has_found_the_leaves());
    EXPECT_NEAR(cluster.description.speeds.bandwidth("nic") / ModelledCluster::nic, 1, 0.05);
    EXPECT_NEAR(cluster.description.speeds.bandwidth("uplink") / cluster.uplink, 1, 0.05);
    EXPECT_THAT(result.outliers, IsEmpty());
    EXPECT_LE(result.pairs, 32 * one.leaves * one.size);
  }
}

TEST_F(Calibrating, MeasuresTheMemoryAsFarAsTheRanksCanSaturateIt) {
  using Values = Speeds::Values;
  EXPECT_EQ(ModelledNode(32).bandwidths(),
            (Values{{"core", 1e10}, {"memory", 2.5e9}, {"memory_core", 20e9}, {"memory_l3", 26e9}}));
  EXPECT_EQ(ModelledNode(8).bandwidths(),
            (Values{{"core", 1e10}, {"memory_core", 20e9}, {"memory_l3", 26e9}}));
  EXPECT_EQ(ModelledNode(2).bandwidths(), (Values{{"core", 1e10}, {"memory_core", 20e9}}));
}

TEST_F(Calibrating, FindsLeavesByLatencyAloneAndInventsNone) {
  ModelledCluster cluster(in_leaves(3, 6, true));
  cluster.uplink = 100 * ModelledCluster::nic;
  cluster.uplink_latency = 0.5e-6;
  EXPECT_THAT(cluster.calibrated().notes, testing::Contains(HasSubstr("cannot fill one 'uplink'")));
  EXPECT_TRUE(cluster.has_found_the_leaves());
  EXPECT_NEAR(cluster.description.speeds.latency("nic"), 2e-6, 0.1e-6);
  EXPECT_NEAR(cluster.description.speeds.latency("uplink"), 0.5e-6, 0.05e-6);

  ModelledCluster flat(in_leaves(1, 12));
  flat.calibrated();
  EXPECT_FALSE(flat.description.network.has_value());
}

TEST_F(Calibrating, APassingDisturbanceGivesNoWrongLeaves) {
  for (const int rounds : {12, 16, 20, 24}) {
    ModelledCluster cluster(in_leaves(2, 4));
    cluster.uplink = 0.05 * ModelledCluster::nic;
    cluster.disturbed_rounds = rounds;
    cluster.calibrated();
    EXPECT_TRUE(cluster.has_found_the_leaves()) << rounds;
  }
}

TEST_F(Calibrating, NamesTheSlowHostsAndNotTheirNeighbours) {
  ModelledCluster cluster(in_leaves(1, 8));
  cluster.nics[1] = cluster.nics[2] = 0.3 * ModelledCluster::nic;
  EXPECT_THAT(cluster.calibrated().outliers,
              ElementsAre(HasSubstr("n1 reaches 2."), HasSubstr("n2 reaches 2.")));
  EXPECT_NEAR(cluster.description.speeds.bandwidth("nic:n1") / ModelledCluster::nic, 0.3, 0.02);
}

TEST_F(Calibrating, KeepsABoundThatSaysNothingOutOfTheFile) {
  const std::string network =
      write("topology.conf", "SwitchName=a Nodes=n[0-6]\nSwitchName=b Nodes=n7\nSwitchName=s Switches=a,b\n");
  ModelledCluster wide({0, 0, 0, 0, 0, 0, 0, 1});
  wide.uplink = 16 * ModelledCluster::nic;
  wide.calibrated(network);
  EXPECT_FALSE(wide.description.speeds.bandwidths.contains("uplink"));

  ModelledCluster narrow({0, 0, 0, 0, 0, 0, 0, 1});
  narrow.uplink = 0.1 * ModelledCluster::nic;
  EXPECT_THAT(narrow.calibrated(network).outliers, IsEmpty());
  EXPECT_NEAR(narrow.description.speeds.bandwidth("uplink") / narrow.uplink, 1, 0.05);
}

}  // namespace
}  // namespace rankfit::test
