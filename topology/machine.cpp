#include "topology/machine.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <numeric>

namespace rankfit {
namespace {

/// Positions in `first_cores`, ordered so that the domains take turns.
std::vector<std::uint32_t> take_turns(const Node& node, std::span<const std::uint32_t> first_cores,
                                      std::uint32_t Core::*domain) {
  std::vector<std::uint32_t> turn(first_cores.size(), 0);
  for (std::size_t i = 1; i < first_cores.size(); ++i) {
    if (node.cores[first_cores[i]].*domain == node.cores[first_cores[i - 1]].*domain)
      turn[i] = turn[i - 1] + 1;
  }
  std::vector<std::uint32_t> order(first_cores.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::stable_sort(order, {}, [&](std::uint32_t i) { return turn[i]; });
  return order;
}

/// The first core of each slot of a full node. Slots keep inside packages and memory domains, unless
/// that would leave room for fewer ranks.
std::vector<std::uint32_t> cut_into_slots(const Node& node, std::uint32_t cores_per_rank) {
  std::vector<std::uint32_t> plain;
  std::vector<std::uint32_t> aligned;
  for (std::uint32_t core = 0; core + cores_per_rank <= node.core_count(); ++core) {
    if (core % cores_per_rank == 0) plain.push_back(core);
    const Core& first = node.cores[core];
    const Core& last = node.cores[core + cores_per_rank - 1];
    const bool is_free = aligned.empty() || core >= aligned.back() + cores_per_rank;
    if (is_free && first.package == last.package && first.memory_domain == last.memory_domain)
      aligned.push_back(core);
  }
  return aligned.size() == plain.size() ? aligned : plain;
}

}  // namespace

Machine::Machine(MachineParts parts) : parts_(std::move(parts)) {
  for (const NodeLevel& level : parts_.node.levels) levels_.push_back({level.name, 0, {}});
  for (std::size_t tier = 1; tier <= parts_.hosts_per_group.size(); ++tier) {
    levels_.push_back(
        {tier == parts_.hosts_per_group.size() ? "network" : fmt::format("switch{}", tier), 0, {}});
  }
  for (std::size_t level = 0; level < levels_.size(); ++level)
    levels_[level].distance = parts_.distances.at(level);

  const std::vector<std::uint32_t> full = cut_into_slots(parts_.node, parts_.cores_per_rank);
  // A host with fewer slots than cores spreads them over its memory, as launchers do.
  const std::vector<std::uint32_t> preferred = take_turns(parts_.node, full, &Core::memory_domain);
  for (std::uint32_t host = 0; host < parts_.hosts.size(); ++host) {
    std::vector<std::uint32_t> chosen = preferred;
    chosen.resize(std::min<std::size_t>(full.size(), parts_.hosts[host].slots.value_or(max_slots)));
    std::ranges::sort(chosen);
    for (const std::uint32_t position : chosen) add_slot(host, full[position]);
  }
  for (Level& level : levels_) level.first_slot.push_back(slots());
}

void Machine::add_slot(std::uint32_t host, std::uint32_t core) {
  const bool opens_host = levels_[host_level()].first_slot.size() == host;
  for (std::size_t level = 0; level < levels_.size(); ++level) {
    bool opens_group = opens_host;
    if (level > host_level()) {
      opens_group = opens_host && host % parts_.hosts_per_group[level - host_level() - 1] == 0;
    } else if (!opens_host) {
      const std::vector<std::uint32_t>& group_of_core = parts_.node.levels[level].group_of_core;
      opens_group = group_of_core[core] != group_of_core[first_core_.back()];
    }
    std::vector<std::uint32_t>& first_slot = levels_[level].first_slot;
    if (opens_group) first_slot.push_back(slots());
    groups_.push_back(static_cast<std::uint32_t>(first_slot.size() - 1));
  }
  first_core_.push_back(core);
}

Machine Machine::with_every_core() const {
  MachineParts unlimited = parts_;
  for (Host& host : unlimited.hosts) host.slots.reset();
  return Machine(std::move(unlimited));
}

std::vector<std::uint32_t> Machine::cores(Slot slot) const {
  std::vector<std::uint32_t> numbers(parts_.cores_per_rank);
  std::iota(numbers.begin(), numbers.end(), first_core(slot));
  return numbers;
}

std::vector<Slot> Machine::round_robin(std::uint32_t host, std::uint32_t Core::*domain) const {
  const SlotRange range = slots_of_host(host);
  std::vector<Slot> order;
  for (const std::uint32_t position :
       take_turns(parts_.node, std::span(first_core_).subspan(range.begin, range.size()), domain)) {
    order.emplace_back(range.begin + position);
  }
  return order;
}

Machine Machine::limited_to(std::uint32_t slots_per_host) const {
  MachineParts limited = parts_;
  for (Host& host : limited.hosts) host.slots = std::min(host.slots.value_or(max_slots), slots_per_host);
  return Machine(std::move(limited));
}

Placement Machine::seat(std::span<const Spot> spots) const {
  const Slot unseated(max_slots);
  Placement placement(spots.size(), unseated);
  std::vector<bool> taken(slots(), false);
  for (std::size_t rank = 0; rank < spots.size(); ++rank) {
    if (!spots[rank].core) continue;
    const SlotRange range = slots_of_host(spots[rank].host);
    const auto found =
        std::find(first_core_.begin() + range.begin, first_core_.begin() + range.end, *spots[rank].core);
    const auto slot = static_cast<std::uint32_t>(found - first_core_.begin());
    if (slot == range.end || taken[slot]) continue;
    placement[rank] = Slot(slot);
    taken[slot] = true;
  }
  for (std::size_t rank = 0; rank < spots.size(); ++rank) {
    if (placement[rank] != unseated) continue;
    const std::vector<Slot> order = round_robin(spots[rank].host, &Core::memory_domain);
    placement[rank] = *std::ranges::find_if(order, [&](Slot slot) { return !taken[slot.value]; });
    taken[placement[rank].value] = true;
  }
  return placement;
}

Placement Machine::carried_from(const Machine& other, const Placement& placement) const {
  if (other.first_core_ == first_core_) return placement;
  std::vector<Spot> spots;
  spots.reserve(placement.size());
  for (const Slot slot : placement) spots.push_back({other.host_of(slot), other.first_core(slot)});
  return seat(spots);
}

}  // namespace rankfit
