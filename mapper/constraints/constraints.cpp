#include "mapper/constraints/constraints.hpp"

#include <algorithm>
#include <set>
#include <stdexcept>

namespace rankfit {
namespace {

std::vector<std::vector<Rank>> ranks_by_host(const Machine& machine, const Placement& placement) {
  std::vector<std::vector<Rank>> ranks(machine.hosts().size());
  for (Rank rank; rank.value < placement.size(); ++rank.value)
    ranks[machine.host_of(placement[rank.value])].push_back(rank);
  return ranks;
}

}  // namespace

Machine Constraints::search_space(const Machine& machine, const Placement& baseline) const {
  if (!may_pack)
    return granted_slots.empty() ? machine.limited_to(machine.ranks_per_host(baseline))
                                 : machine.with_only(conform(machine, baseline));
  const std::vector<bool> is_frozen = frozen_hosts(machine, baseline);
  if (std::ranges::count(is_frozen, true) == 0) return machine;
  std::vector<Slot> slots = conform(machine, baseline);
  std::erase_if(slots, [&](Slot slot) { return !is_frozen[machine.host_of(slot)]; });
  for (Slot slot; slot.value < machine.slots(); ++slot.value) {
    if (!is_frozen[machine.host_of(slot)]) slots.push_back(slot);
  }
  return machine.with_only(std::move(slots));
}

std::vector<bool> Constraints::frozen_hosts(const Machine& machine, const Placement& baseline) const {
  std::vector<bool> is_frozen(machine.hosts().size(), false);
  if (rank_order == RankOrder::free) return is_frozen;
  // A rank keeps its turn in any case if all lower ranks are pinned too. In the order of slots, a turn's slot
  // also depends on the host's count.
  std::uint32_t first_free = 0;
  for (const Rank rank : std::set(pinned.begin(), pinned.end())) {
    if (rank.value == first_free && (rank_order == RankOrder::as_granted || !may_pack)) {
      ++first_free;
    } else {
      is_frozen[machine.host_of(baseline.at(rank.value))] = true;
    }
  }
  return is_frozen;
}

std::vector<bool> Constraints::fixed_ranks(const Machine& machine, const Placement& baseline) const {
  if (pinned.empty()) return {};
  const std::vector<bool> is_frozen = frozen_hosts(machine, baseline);
  std::vector<bool> is_fixed(baseline.size());
  for (std::size_t rank = 0; rank < baseline.size(); ++rank)
    is_fixed[rank] = is_frozen[machine.host_of(baseline[rank])];
  for (const Rank rank : pinned) is_fixed.at(rank.value) = true;
  return is_fixed;
}

Placement Constraints::conform(const Machine& machine, Placement placement) const {
  if (granted_slots.empty()) return placement;
  std::vector<bool> is_pinned(placement.size(), false);
  for (const Rank rank : pinned) is_pinned.at(rank.value) = true;
  std::vector<std::vector<Rank>> hosts = ranks_by_host(machine, placement);
  for (std::size_t host = 0; host < hosts.size(); ++host) {
    std::vector<Rank>& ranks = hosts[host];
    std::vector<Slot> slots = granted_slots[host];
    if (slots.size() < ranks.size()) throw std::logic_error("a host has more ranks than it is granted slots");
    slots.resize(ranks.size());
    if (rank_order != RankOrder::as_granted) std::ranges::sort(slots);
    if (rank_order == RankOrder::free) {
      // Neighbours stay neighbours, and a pinned rank keeps a slot that is granted.
      std::erase_if(ranks, [&](Rank rank) {
        return is_pinned[rank.value] && std::erase(slots, placement[rank.value]) > 0;
      });
      std::ranges::sort(ranks, {}, [&](Rank rank) { return placement[rank.value]; });
    }
    for (std::size_t i = 0; i < ranks.size(); ++i) placement[ranks[i].value] = slots[i];
  }
  return placement;
}

}  // namespace rankfit
