#include "planner/layout/recorded_placement.hpp"

#include <algorithm>
#include <map>
#include <numeric>
#include <set>

#include "core/text.hpp"
#include "planner/discovery/processes.hpp"

namespace rankfit {

std::optional<std::vector<std::uint32_t>> recorded_hosts_as(std::span<const RankLoad> loads,
                                                            std::span<const std::uint32_t> hosts) {
  std::map<std::string, std::uint32_t> numbers;
  std::vector<std::uint32_t> each;
  for (const RankLoad& load : loads)
    each.push_back(numbers.try_emplace(host_key(load.host), numbers.size()).first->second);
  if (numbers.size() != hosts.size()) return std::nullopt;
  for (std::uint32_t& host : each) host = hosts[host];
  return each;
}

std::optional<std::vector<std::uint32_t>> recorded_hosts_on(std::span<const RankLoad> loads,
                                                            const Machine& machine, HostCount count) {
  std::map<std::string, std::uint32_t> named;
  for (const Host& host : machine.hosts()) named.try_emplace(host_key(host.name), named.size());
  std::set<std::string> seen;
  std::vector<std::uint32_t> hosts;
  for (const RankLoad& load : loads) {
    if (const std::string key = host_key(load.host); seen.insert(key).second && named.contains(key))
      hosts.push_back(named[key]);
  }
  if (hosts.size() < seen.size()) hosts = machine.launch_order();
  if (count == HostCount::any && hosts.size() > seen.size()) hosts.resize(seen.size());
  return recorded_hosts_as(loads, hosts);
}

Placement recorded_placement(std::span<const RankLoad> loads, std::span<const std::uint32_t> host_of,
                             const Machine& machine, const Placement& baseline) {
  std::map<std::string, std::vector<std::uint32_t>> cpu_sets;
  std::vector<const std::vector<std::uint32_t>*> allowed;
  allowed.reserve(loads.size());
  for (const RankLoad& load : loads) {
    if (!cpu_sets.contains(load.cpus)) cpu_sets[load.cpus] = cpus_of({.cpus = load.cpus});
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

}  // namespace rankfit
