#include "emitters/default_placement.hpp"

#include <algorithm>

namespace rankfit {
namespace {

std::optional<std::uint32_t> requested_ranks(const Node& node, const LaunchOptions& launch_options) {
  if (launch_options.ranks_per_host) return launch_options.ranks_per_host;
  if (launch_options.ranks_per_package)
    return std::min(*launch_options.ranks_per_package, max_cpus_per_node) * node.count_of(&Core::package);
  if (launch_options.ranks_per_memory_domain)
    return std::min(*launch_options.ranks_per_memory_domain, max_cpus_per_node) *
           node.count_of(&Core::memory_domain);
  return std::nullopt;
}

/// How many ranks the host takes before the next one does.
std::uint32_t block_size_of(const Machine& machine, std::uint32_t host, const DefaultPolicy& policy,
                            const LaunchOptions& launch_options) {
  const Node& node = machine.node_of(host);
  return requested_ranks(node, launch_options)
      .value_or(machine.hosts()[host].slots.value_or(
          policy.distribution == Distribution::wrap_by_slots ? 1 : node.core_count()));
}

}  // namespace

std::uint32_t default_rank_count(const Machine& machine, const DefaultPolicy& policy,
                                 const LaunchOptions& launch_options) {
  std::uint64_t ranks = 0;
  for (std::uint32_t host = 0; host < machine.hosts().size(); ++host)
    ranks += policy.distribution == Distribution::even
                 ? requested_ranks(machine.node_of(host), launch_options).value_or(1)
                 : block_size_of(machine, host, policy, launch_options);
  return static_cast<std::uint32_t>(std::min<std::uint64_t>(ranks, max_ranks));
}

std::optional<std::vector<std::uint32_t>> distribute(const Machine& machine,
                                                     std::span<const std::uint32_t> room, std::uint32_t ranks,
                                                     const DefaultPolicy& policy,
                                                     const LaunchOptions& launch_options) {
  std::vector<std::uint32_t> order = machine.launch_order();
  if (policy.starts_on_own_host)
    std::stable_partition(order.begin(), order.end(),
                          [&](std::uint32_t host) { return is_this_host(machine.hosts()[host].name); });
  const bool wraps = policy.wraps_around();
  std::vector<std::uint32_t> left(room.begin(), room.end());
  for (const std::uint32_t host : order) {
    if (!wraps)
      left[host] =
          std::min(left[host], requested_ranks(machine.node_of(host), launch_options).value_or(max_ranks));
  }
  std::vector<std::uint32_t> host_of;
  for (std::vector<std::uint32_t> open = order; host_of.size() < ranks;) {
    std::erase_if(open, [&](std::uint32_t host) { return left[host] == 0; });
    if (open.empty()) return std::nullopt;
    for (const std::uint32_t host : open) {
      const std::uint32_t turn = launch_options.is_cyclic || policy.distribution == Distribution::even ? 1
                                 : wraps ? block_size_of(machine, host, policy, launch_options)
                                         : left[host];
      const auto count = std::min({turn, left[host], static_cast<std::uint32_t>(ranks - host_of.size())});
      host_of.insert(host_of.end(), count, host);
      left[host] -= count;
    }
  }
  if (policy.distribution == Distribution::even && !launch_options.is_cyclic)
    std::ranges::sort(host_of, {}, [&](std::uint32_t host) { return machine.hosts()[host].position; });
  return host_of;
}

std::vector<std::vector<Slot>> slots_in_binding_order(const Machine& machine, Binding binding) {
  if (machine.parts().fills_in_slot_order) binding = Binding::by_core;
  std::vector<std::vector<Slot>> slots;
  slots.reserve(machine.hosts().size());
  for (std::uint32_t host = 0; host < machine.hosts().size(); ++host)
    slots.push_back(machine.round_robin(host, binding == Binding::by_core      ? nullptr
                                              : binding == Binding::by_package ? &Core::package
                                                                               : &Core::memory_domain));
  return slots;
}

Placement bound_by_launcher(const Machine& machine, std::span<const std::uint32_t> host_of_rank,
                            Binding binding) {
  std::vector<std::uint32_t> counts(machine.hosts().size(), 0);
  for (const std::uint32_t host : host_of_rank) ++counts[host];
  std::vector<std::vector<Slot>> free = slots_in_binding_order(machine, binding);
  for (std::uint32_t host = 0; host < counts.size(); ++host) {
    free[host].resize(counts[host]);
    if (binding == Binding::spread) std::ranges::sort(free[host]);
  }
  Placement placement;
  placement.reserve(host_of_rank.size());
  for (const std::uint32_t host : host_of_rank)
    placement.push_back(free[host][free[host].size() - counts[host]--]);
  return placement;
}

std::vector<std::uint32_t> hosts_of(const Machine& machine, const Placement& placement) {
  std::vector<std::uint32_t> hosts;
  hosts.reserve(placement.size());
  for (const Slot slot : placement) hosts.push_back(machine.host_of(slot));
  return hosts;
}

}  // namespace rankfit
