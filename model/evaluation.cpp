#include "model/evaluation.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <stdexcept>

#include "model/gpu_paths.hpp"

namespace rankfit {
namespace {

/// The lengths of the runs of slots that have the same key.
template <class Key>
std::vector<std::uint32_t> run_lengths(const std::vector<Slot>& ascending, Key key) {
  std::vector<std::uint32_t> lengths;
  for (std::size_t i = 0; i < ascending.size(); ++i) {
    if (i == 0 || key(ascending[i]) != key(ascending[i - 1])) lengths.push_back(0);
    ++lengths.back();
  }
  return lengths;
}

std::vector<Slot> verified_slots(const Placement& placement, std::uint32_t ranks, std::uint32_t slots) {
  std::vector<Slot> used = placement;
  std::ranges::sort(used);
  if (used.size() != ranks || used.back().value >= slots || std::ranges::adjacent_find(used) != used.end()) {
    throw std::logic_error(
        fmt::format("a placement does not give each of {} ranks a slot of its own", ranks));
  }
  return used;
}

/// Counts the members in each group, which takes no time for the pairs.
void add_all_to_all(const AllToAll& all_to_all, const Machine& machine, const Placement& placement,
                    Metrics& metrics) {
  std::vector<Slot> slots;
  for (const Rank member : all_to_all.members) slots.push_back(placement[member.value]);
  std::ranges::sort(slots);
  WideCount closer_pairs = 0;
  for (std::size_t level = 0; level < machine.levels().size(); ++level) {
    WideCount pairs = 0;
    for (const WideCount members :
         run_lengths(slots, [&](Slot slot) { return machine.group_of(slot, level); })) {
      pairs += members * (members - 1);
    }
    metrics.bytes_by_level[level] += (pairs - closer_pairs) * all_to_all.per_pair.bytes;
    closer_pairs = pairs;
  }
}

WideCount cost_by_matrix(const Traffic& traffic, const Machine& machine, const Placement& placement) {
  WideCount cost = 0;
  for (const Flow& flow : traffic.flows)
    cost +=
        WideCount{flow.volume.bytes} * machine.distance(placement[flow.from.value], placement[flow.to.value]);
  for (const AllToAll& all_to_all : traffic.all_to_alls) {
    for (const Rank from : all_to_all.members) {
      for (const Rank to : all_to_all.members)
        cost += WideCount{all_to_all.per_pair.bytes} *
                machine.distance(placement[from.value], placement[to.value]);
    }
  }
  return cost;
}

std::map<std::uint32_t, WideCount> members_by_host(const AllToAll& all_to_all, const Machine& machine,
                                                   const Placement& placement) {
  std::map<std::uint32_t, WideCount> members;
  for (const Rank member : all_to_all.members) ++members[machine.host_of(placement[member.value])];
  return members;
}

WideCount cost_between_hosts(const Traffic& traffic, const Machine& machine, const Placement& placement) {
  const HostDistances& network = *machine.parts().host_distances;
  WideCount cost = 0;
  for (const Flow& flow : traffic.flows)
    cost += WideCount{flow.volume.bytes} * network.at(machine.host_of(placement[flow.from.value]),
                                                      machine.host_of(placement[flow.to.value]));
  for (const AllToAll& all_to_all : traffic.all_to_alls)
    cost +=
        network.total_between(members_by_host(all_to_all, machine, placement)) * all_to_all.per_pair.bytes;
  return cost;
}

}  // namespace

WideCount busiest_node_bytes(const Traffic& given, const Machine& machine, const Placement& placement) {
  const PlacedTraffic placed(given, machine, placement);
  const Traffic& traffic = *placed;
  const auto host_of = [&](Rank rank) { return machine.host_of(placement[rank.value]); };
  std::vector<WideCount> bytes(machine.hosts().size(), 0);
  for (const Flow& flow : traffic.flows) {
    if (host_of(flow.from) == host_of(flow.to)) continue;
    bytes[host_of(flow.from)] += flow.volume.bytes;
    bytes[host_of(flow.to)] += flow.volume.bytes;
  }
  for (const AllToAll& all_to_all : traffic.all_to_alls) {
    for (const auto& [host, count] : members_by_host(all_to_all, machine, placement))
      bytes[host] += 2 * count * (all_to_all.members.size() - count) * all_to_all.per_pair.bytes;
  }
  return std::ranges::max(bytes);
}

Metrics evaluate(const Traffic& given, const Machine& machine, const Placement& placement) {
  const std::vector<Slot> used = verified_slots(placement, given.ranks, machine.slots());
  const PlacedTraffic placed(given, machine, placement);
  const Traffic& traffic = *placed;
  Metrics metrics;
  metrics.bytes_by_level.resize(machine.levels().size());
  for (const Flow& flow : traffic.flows) {
    if (flow.from == flow.to) continue;
    metrics.bytes_by_level[machine.common_level(placement[flow.from.value], placement[flow.to.value])] +=
        flow.volume.bytes;
  }
  for (const AllToAll& all_to_all : traffic.all_to_alls)
    add_all_to_all(all_to_all, machine, placement, metrics);
  for (std::size_t level = 0; level < machine.levels().size(); ++level) {
    const WideCount bytes = metrics.bytes_by_level[level];
    metrics.bytes += bytes;
    if (level <= machine.host_level() || !machine.parts().host_distances)
      metrics.cost += bytes * machine.levels()[level].distance;
    if (level > machine.host_level()) metrics.off_node_bytes += bytes;
  }

  if (machine.parts().host_distances) metrics.cost += cost_between_hosts(traffic, machine, placement);
  if (machine.distance_matrix() != nullptr) metrics.cost = cost_by_matrix(traffic, machine, placement);

  const auto per_host = run_lengths(used, [&](Slot slot) { return machine.host_of(slot); });
  metrics.hosts_used = static_cast<std::uint32_t>(per_host.size());
  metrics.most_ranks_on_a_host = std::ranges::max(per_host);
  metrics.most_ranks_on_a_memory_domain = std::ranges::max(run_lengths(
      used, [&](Slot slot) { return std::pair(machine.host_of(slot), machine.core(slot).memory_domain); }));
  return metrics;
}

}  // namespace rankfit
