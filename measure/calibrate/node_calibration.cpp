#include "measure/calibrate/node_calibration.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <numeric>

#include "core/statistics/median.hpp"
#include "measure/calibrate/host_meter.hpp"

namespace rankfit {
namespace {

constexpr double seconds_on_a_node = 0.1;

class NodeCalibration {
 public:
  NodeCalibration(MessageBenchmark& benchmark, const std::vector<std::uint32_t>& ranks, Speeds& speeds,
                  Calibration& result)
      : benchmark_(benchmark), ranks_(ranks), speeds_(speeds), result_(result) {}

  void measure_alone(const std::string& name, const Core& from, const Core& to) {
    constexpr int repeats = 3;
    const std::vector<Pair> pair = seated({&from, 1}, {&to, 1});
    if (pair.empty())
      return result_.notes.push_back(
          fmt::format("'{}' is not measured: the ranks may not run on CPUs {} and {}", name,
                      from.cpus.front().value, to.cpus.front().value));
    std::vector<double> rates;
    std::vector<double> latencies;
    for (int turn = 0; turn < repeats; ++turn) {
      rates.push_back(benchmark_.rates(pair, seconds_on_a_node).front());
      latencies.push_back(benchmark_.latencies(pair).front());
    }
    keep(name, median_of(rates));
    speeds_.latencies[name] = median_of(latencies);
    ++result_.pairs;
  }

  /// Pairs that do not slow each other show only that the bus takes at least as much.
  void measure_bus(std::span<const Core> from, std::span<const Core> to) {
    const std::vector<Pair> pairs = seated(from, to);
    if (pairs.size() < 2) return;
    const std::vector<double> rates = benchmark_.rates(pairs, 2 * seconds_on_a_node);
    const double sum = std::accumulate(rates.begin(), rates.end(), 0.0);
    result_.pairs += pairs.size();
    if (sum > 0.8 * static_cast<double>(pairs.size()) * speeds_.bandwidth("socket") &&
        sum < speeds_.bandwidth("bus"))
      return;
    keep("bus", std::max(sum, speeds_.bandwidth("socket")));
  }

  /// Of the node's first NUMA domain and L3 cache.
  void measure_memory(const Node& node) {
    const auto first = [&](std::uint32_t count) { return std::span(node.cores).first(count); };
    const Drawn alone = drawn_by(first(1));
    if (alone.rate == 0)
      return void(result_.notes.emplace_back(
          "the memory is not measured: a rank may not run on the first core, or lacks the memory"));
    keep("memory_core", alone.rate);
    const std::uint32_t domain = node.memory_domain_around(0).size();
    const std::uint32_t cache = node.l3_group_around(0).size();
    if (cache < domain && cache > 1) {
      if (const Drawn drawn = drawn_by(first(cache)); drawn.shows_limit(cache, alone))
        keep("memory_l3", drawn.rate);
    }
    // Fewer ranks than cores saturate a domain only if they are not all behind a few of its caches.
    const Drawn drawn = domain > 1 ? drawn_by(first(domain)) : alone;
    if (drawn.cores == domain || (cache >= domain && drawn.shows_limit(domain, alone)))
      return keep("memory", drawn.rate / domain);
    result_.notes.push_back(fmt::format("'memory' is not measured: that takes {} ranks on a host", domain));
  }

 private:
  struct Drawn {
    std::size_t cores = 0;
    double rate = 0;  // of all together

    /// Whether more cores of the group would draw no more.
    bool shows_limit(std::size_t group, const Drawn& alone) const {
      return cores == group || (cores > 1 && rate < 0.6 * static_cast<double>(cores) * alone.rate);
    }
  };

  /// On as many of these cores as there are ranks for.
  Drawn drawn_by(std::span<const Core> cores) {
    std::vector<std::uint32_t> ranks;
    for (std::size_t i = 0; i < std::min(cores.size(), ranks_.size()); ++i) {
      if (benchmark_.bind(ranks_[i], cores[i].cpus.front().value)) ranks.push_back(ranks_[i]);
    }
    Drawn drawn;
    for (const double rate : ranks.empty() ? std::vector<double>() : benchmark_.memory_rates(ranks))
      drawn.cores += rate > 0 ? 1 : 0, drawn.rate += rate;
    return drawn;
  }

  void keep(const std::string& name, double bandwidth) {
    speeds_.bandwidths[name] = bandwidth;
    result_.measured.insert(result_.measured.begin(), name);
  }

  /// Every other pair sends the opposite way.
  std::vector<Pair> seated(std::span<const Core> from, std::span<const Core> to) {
    std::vector<Pair> pairs;
    for (std::size_t i = 0; i < std::min({from.size(), to.size(), ranks_.size() / 2}); ++i) {
      const Pair pair{ranks_[2 * i], ranks_[2 * i + 1]};
      if (benchmark_.bind(pair.from, from[i].cpus.front().value) &&
          benchmark_.bind(pair.to, to[i].cpus.front().value))
        pairs.push_back(i % 2 == 0 ? pair : Pair{pair.to, pair.from});
    }
    return pairs;
  }

  MessageBenchmark& benchmark_;
  const std::vector<std::uint32_t>& ranks_;
  Speeds& speeds_;
  Calibration& result_;
};

}  // namespace

void calibrate_node(MessageBenchmark& benchmark, const Machine& machine, Speeds& speeds,
                    Calibration& result) {
  const HostMeter meter(benchmark, machine.hosts());
  std::uint32_t fullest = 0;
  for (std::uint32_t host = 0; host < machine.hosts().size(); ++host) {
    if (meter.ranks_on(host).size() > meter.ranks_on(fullest).size()) fullest = host;
  }
  const std::vector<Core>& cores = machine.node_of(fullest).cores;
  if (meter.ranks_on(fullest).size() < 2 || cores.size() < 2)
    return void(result.notes.emplace_back(
        "the speeds within a node are not measured: that takes two ranks, on two cores of a host"));
  NodeCalibration node(benchmark, meter.ranks_on(fullest), speeds, result);
  const auto second_package =
      std::ranges::find_if(cores, [&](const Core& core) { return core.package != cores.front().package; });
  if (second_package != cores.end()) {
    node.measure_alone("socket", cores.front(), *second_package);
    node.measure_bus({cores.begin(), second_package}, {second_package, cores.end()});
  }
  if (second_package - cores.begin() > 1) node.measure_alone("core", cores[0], cores[1]);
  node.measure_memory(machine.node_of(fullest));
}

}  // namespace rankfit
