#include "mapper/recorded_placement.hpp"

#include <algorithm>
#include <map>

#include "core/text.hpp"

namespace rankfit {
namespace {

/// The core of the set's first CPU.
std::optional<std::uint32_t> first_core_of(std::string_view cpus, const Node& node) {
  const auto first = parse_digits(cpus.substr(0, cpus.find_first_of(",-")));
  for (std::uint32_t core = 0; first && core < node.core_count(); ++core) {
    if (std::ranges::count(node.cores[core].cpus, *first, &OsCpu::value) > 0) return core;
  }
  return std::nullopt;
}

}  // namespace

std::optional<Placement> recorded_placement(std::span<const RankLoad> loads, const Machine& machine) {
  std::map<std::string, std::uint32_t> host_of;
  for (const RankLoad& load : loads)
    host_of.try_emplace(lowercase(short_host_name(load.host)), host_of.size());
  if (host_of.size() != machine.hosts().size()) return std::nullopt;
  std::map<std::string, std::uint32_t> by_name;
  for (const Host& host : machine.hosts())
    by_name.try_emplace(lowercase(short_host_name(host.name)), by_name.size());
  if (std::ranges::all_of(host_of, [&](const auto& entry) { return by_name.contains(entry.first); }))
    host_of = by_name;

  std::vector<Machine::Spot> spots;
  std::vector<std::uint32_t> counts(host_of.size(), 0);
  for (const RankLoad& load : loads) {
    const std::uint32_t host = host_of.at(lowercase(short_host_name(load.host)));
    if (++counts[host] > machine.slots_of_host(host).size()) return std::nullopt;
    spots.push_back({host, first_core_of(load.cpus, machine.node())});
  }
  return machine.seat(spots);
}

}  // namespace rankfit
