#include "planner/layout/recorded_placement.hpp"

#include <algorithm>
#include <map>
#include <numeric>

#include "core/text.hpp"

namespace rankfit {
namespace {

std::optional<std::vector<std::uint32_t>> host_of_each(std::span<const RankLoad> loads,
                                                       const Machine& machine,
                                                       std::span<const std::uint32_t> hosts,
                                                       HostMatch match) {
  std::map<std::string, std::uint32_t> host_of;
  for (const RankLoad& load : loads) host_of.try_emplace(host_key(load.host), host_of.size());
  if (host_of.size() != hosts.size()) return std::nullopt;
  std::map<std::string, std::uint32_t> named;
  for (const Host& host : machine.hosts()) named.try_emplace(host_key(host.name), named.size());
  const bool has_all = match == HostMatch::by_name && std::ranges::all_of(host_of, [&](const auto& entry) {
                         return named.contains(entry.first);
                       });
  for (auto& [name, host] : host_of) host = has_all ? named[name] : hosts[host];
  std::vector<std::uint32_t> each;
  each.reserve(loads.size());
  for (const RankLoad& load : loads) each.push_back(host_of.at(host_key(load.host)));
  return each;
}

/// Nothing for a set that cannot be read, which then says no more than one that has every CPU.
std::vector<std::uint32_t> cpus_of(const RankLoad& load) try {
  return parse_ranges(load.cpus, max_cpus_per_node, "CPU", {});
} catch (const InputError&) {
  return {};
}

Placement located(std::span<const RankLoad> loads, std::span<const std::uint32_t> host_of,
                  const Machine& machine, const Placement& baseline) {
  std::map<std::string, std::vector<std::uint32_t>> cpu_sets;
  std::vector<const std::vector<std::uint32_t>*> allowed;
  allowed.reserve(loads.size());
  for (const RankLoad& load : loads) {
    if (!cpu_sets.contains(load.cpus)) cpu_sets[load.cpus] = cpus_of(load);
    allowed.push_back(&cpu_sets[load.cpus]);
  }
  std::vector<std::uint32_t> narrowest_first(loads.size());
  std::iota(narrowest_first.begin(), narrowest_first.end(), 0);
  std::ranges::stable_sort(narrowest_first, {}, [&](std::uint32_t rank) { return allowed[rank]->size(); });

  std::vector<bool> is_taken(machine.slots(), false);
  std::vector<Machine::Location> locations(loads.size());
  for (const std::uint32_t rank : narrowest_first) {
    const auto suits = [&](Slot slot) {
      return !is_taken[slot.value] && std::ranges::any_of(machine.core(slot).cpus, [&](OsCpu cpu) {
        return std::ranges::binary_search(*allowed[rank], cpu.value);
      });
    };
    const bool is_usual = machine.host_of(baseline[rank]) == host_of[rank] && suits(baseline[rank]);
    const std::vector<Slot> slots =
        is_usual ? std::vector{baseline[rank]} : machine.round_robin(host_of[rank], &Core::memory_domain);
    const auto slot = std::ranges::find_if(slots, suits);
    locations[rank] = {host_of[rank],
                       slot == slots.end() ? std::nullopt : std::optional(machine.first_core(*slot))};
    if (slot != slots.end()) is_taken[slot->value] = true;
  }
  return machine.placement_at(locations);
}

}  // namespace

std::optional<Placement> recorded_placement(std::span<const RankLoad> loads, const Machine& machine,
                                            std::span<const std::uint32_t> hosts, HostMatch match,
                                            const Placement& baseline) {
  const auto host_of = host_of_each(loads, machine, hosts, match);
  if (!host_of) return std::nullopt;
  std::vector<std::uint32_t> counts(machine.hosts().size(), 0);
  for (const std::uint32_t host : *host_of) {
    if (++counts[host] > machine.slots_of_host(host).size()) return std::nullopt;
  }
  return located(loads, *host_of, machine, baseline);
}

}  // namespace rankfit
