#include "measure/calibrate/calibration.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "measure/calibrate/host_groups.hpp"
#include "measure/calibrate/host_meter.hpp"
#include "measure/calibrate/network_calibration.hpp"
#include "measure/calibrate/node_calibration.hpp"

namespace rankfit {
namespace {

Network network_of_groups(const std::vector<Host>& hosts, const std::vector<std::uint32_t>& groups) {
  const Where where{"the measurements"};
  std::vector<std::vector<std::string>> members(std::ranges::max(groups) + 1);
  for (std::size_t host = 0; host < hosts.size(); ++host) members[groups[host]].push_back(hosts[host].name);
  SwitchList list;
  std::vector<std::string> leaves;
  for (std::vector<std::string>& names : members)
    list.add(leaves.emplace_back(fmt::format("leaf{}", leaves.size())), std::move(names), {}, where);
  list.add("spine", {}, leaves, where);
  return std::move(list).finish(where.source);
}

void infer_network(MessageBenchmark& benchmark, MachineDescription& description, Calibration& result) {
  constexpr double far_by_rate = 0.7;
  constexpr double far_by_latency = 0.8;
  HostMeter meter(benchmark, description.hosts.value());
  const auto hosts = static_cast<std::uint32_t>(description.hosts->size());
  auto groups = infer_groups(
      hosts, [&](std::span<const Pair> pairs) { return meter.rates(pairs); }, far_by_rate);
  const auto per_second = [&](std::span<const Pair> pairs) {
    std::vector<double> values = meter.latencies(pairs);
    for (double& value : values) value = 1 / value;
    return values;
  };
  if (!groups) groups = infer_groups(hosts, per_second, far_by_latency);
  result.pairs += meter.pairs_measured();
  if (!groups)
    return void(
        result.notes.emplace_back("the measurements show no groups of hosts, so the network counts as flat"));
  description.network = network_of_groups(*description.hosts, *groups);
  description.origins.network = description.network->source;
  result.has_inferred_network = true;
}

}  // namespace

Calibration calibrate(MessageBenchmark& benchmark, MachineDescription& description,
                      const std::function<void(const std::string&)>& progress) {
  Calibration result;
  const bool has_several_hosts = description.hosts.value().size() > 1;
  if (has_several_hosts && !description.network) {
    progress("looking for groups of hosts");
    infer_network(benchmark, description, result);
  }
  const Machine machine(parts_of(description));
  if (has_several_hosts) {
    progress("measuring the links between hosts");
    calibrate_network(benchmark, machine, description.speeds, result);
  }
  if (!has_several_hosts) result.notes.emplace_back("the network is not measured: all ranks are on one host");
  // This comes last, since it binds ranks anew.
  progress("measuring within a node");
  calibrate_node(benchmark, machine, description.speeds, result);
  return result;
}

}  // namespace rankfit
