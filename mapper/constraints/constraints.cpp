#include "mapper/constraints/constraints.hpp"

#include <algorithm>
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
  if (may_pack) return machine;
  if (granted_slots.empty()) return machine.limited_to(machine.ranks_per_host(baseline));
  return machine.with_only(conform(machine, baseline));
}

std::vector<bool> Constraints::fixed_ranks(const Machine& machine, const Placement& baseline) const {
  std::vector<bool> is_fixed(pinned.empty() ? 0 : baseline.size(), false);
  for (const Rank rank : pinned) is_fixed.at(rank.value) = true;
  if (rank_order == RankOrder::free || pinned.empty()) return is_fixed;

  // A rank's slot then depends on how many lower ranks share its host. Unless those are all pinned, the host
  // keeps its ranks.
  const auto first_free = static_cast<std::size_t>(std::ranges::find(is_fixed, false) - is_fixed.begin());
  std::vector<bool> keeps_ranks(machine.hosts().size(), false);
  for (const Rank rank : pinned) {
    if (rank.value > first_free) keeps_ranks[machine.host_of(baseline[rank.value])] = true;
  }
  for (std::size_t rank = 0; rank < baseline.size(); ++rank) {
    if (keeps_ranks[machine.host_of(baseline[rank])]) is_fixed[rank] = true;
  }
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
