#include "model/time_model.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

namespace rankfit {
namespace {

/// In a larger all-to-all, each host's traffic is put on the ways to this many others, evenly spaced.
constexpr std::size_t most_partner_hosts = 512;
/// It is fewer where a job's all-to-alls would otherwise follow more than about this many ways each time.
constexpr std::size_t most_ways = 1 << 23;
constexpr std::size_t least_partner_hosts = 32;

/// The default distances place each level of a node between one L3 cache, at 1, and two packages, at 10. On
/// an EPYC, leaving the cache is half of that way.
TimeModel::Path path_of(const NodeLevel& level, const Speeds& speeds) {
  constexpr double border = distance_between_l3_caches;
  const double share =
      std::clamp(level.distance < border ? (level.distance - 1.0) / 9
                                         : 0.5 + 0.5 * (level.distance - border) / (10 - border),
                 0.0, 1.0);
  return {std::lerp(speeds.latency("core"), speeds.latency("socket"), share),
          std::lerp(1 / speeds.bandwidth("core"), 1 / speeds.bandwidth("socket"), share)};
}

}  // namespace

TimeModel::TimeModel(const Machine& machine, std::span<const RankWork> work, const Turns* turns, Nics nics)
    : machine_(machine),
      links_(machine, nics),
      memory_(machine),
      work_(work),
      turns_(turns),
      seconds_per_remote_byte_(1 / std::min(machine.parts().speeds.bandwidth("core"),
                                            machine.parts().speeds.bandwidth("socket"))) {
  for (const NodeLevel& level : machine.parts().nodes.front().levels)
    paths_.push_back(path_of(level, machine.parts().speeds));
  slot_traits_.reserve(machine.slots());
  for (Slot slot; slot.value < machine.slots(); ++slot.value) {
    const Core& core = machine.core(slot);
    slot_traits_.push_back(
        {core.package,
         std::ranges::any_of(std::span(&core, machine.parts().cores_per_rank), &Core::is_efficiency_core)});
  }
  const double of_a_core = machine.parts().speeds.bandwidth("memory_core");
  for (const RankWork& one : work)
    least_memory_seconds_ = std::max(least_memory_seconds_, one.memory_bytes / (one.threads * of_a_core));
}

void TimeModel::add_all_to_all(const AllToAll& all_to_all, const Placement& placement,
                               std::span<double> link_bytes, std::span<double> own_seconds) const {
  const auto bytes = static_cast<double>(all_to_all.per_pair.bytes);
  const auto messages = static_cast<double>(all_to_all.per_pair.messages);
  const auto slot_of = [&](Rank rank) { return placement[rank.value]; };
  std::vector<Rank> members = all_to_all.members;
  std::ranges::sort(members, {}, slot_of);
  const auto members_in = [&](SlotRange slots) {
    return std::span(std::ranges::lower_bound(members, Slot(slots.begin), {}, slot_of),
                     std::ranges::lower_bound(members, Slot(slots.end), {}, slot_of));
  };
  std::vector<std::span<Rank>> by_host;
  for (std::size_t first = 0; first < members.size(); first += by_host.back().size())
    by_host.push_back(members_in(machine_.group_around(slot_of(members[first]), machine_.host_level())));
  const auto host_of = [&](std::span<Rank> ranks) { return machine_.host_of(slot_of(ranks.front())); };

  const std::size_t others = by_host.size() - 1;
  const std::size_t partners =
      std::min(others, std::clamp(most_ways / placement.size() * members.size() / by_host.size(),
                                  least_partner_hosts, most_partner_hosts));
  for (std::size_t i = 0; i < by_host.size(); ++i) {
    const auto senders = static_cast<double>(by_host[i].size());
    double latencies = 0;
    for (std::size_t turn = 0; turn < partners; ++turn) {
      const std::span<Rank> there =
          by_host[(i + 1 + (2 * turn + 1) * others / (2 * partners)) % by_host.size()];
      const double receivers = static_cast<double>(there.size() * others) / static_cast<double>(partners);
      links_.follow_switches(host_of(by_host[i]), host_of(there), [&](std::uint32_t link) {
        link_bytes[link] += senders * receivers * bytes;
        latencies += receivers * links_.latency_of(link);
      });
    }
    const double remote = static_cast<double>(members.size()) - senders;
    for (const Rank rank : by_host[i]) {
      const std::uint32_t nic = links_.link_of(links_.port_of(slot_of(rank)));
      for (const std::uint32_t link : {nic, nic + 1}) link_bytes[link] += remote * bytes;
      own_seconds[rank.value] += messages * (latencies + 2 * remote * links_.latency_of(nic)) +
                                 remote * bytes * seconds_per_remote_byte_;
      std::size_t closer = 1;
      for (std::size_t level = 0; level <= machine_.host_level(); ++level) {
        const std::span<Rank> near = members_in(machine_.group_around(slot_of(rank), level));
        const auto count = static_cast<double>(near.size() - std::exchange(closer, near.size()));
        own_seconds[rank.value] += count * paths_[level].seconds(bytes, messages);
        if (crosses_bus(slot_of(near.front()), slot_of(near.back())))
          link_bytes[links_.bus_of(host_of(by_host[i]))] += count * bytes;
      }
    }
  }
}

}  // namespace rankfit
