#pragma once

#include <cstdint>
#include <vector>

#include "topology/machine.hpp"

namespace rankfit {

/// All that a placement must respect. A new constraint is a member here, and narrows the search through these
/// functions. The planner sets it, and must make it part of the key of a cached search.
struct Constraints {
  /// How the ranks of a host share out the slots that it is granted.
  enum class RankOrder {
    free,
    as_granted,  ///< The lowest rank has the first that is granted.
    by_slot,     ///< The lowest rank has the lowest slot.
  };

  /// The part of the machine that the heuristics may use.
  Machine search_space(const Machine& machine, const Placement& baseline) const;

  /// Where the order of ranks decides their slots, a pin holds only if its host keeps just the ranks that it
  /// has. Marks those hosts.
  std::vector<bool> frozen_hosts(const Machine& machine, const Placement& baseline) const;

  /// Marks the ranks that must stay where the baseline has them; empty if none must.
  std::vector<bool> fixed_ranks(const Machine& machine, const Placement& baseline) const;

  /// The same hosts for all ranks, with slots that are granted and in the order that is required.
  Placement conform(const Machine& machine, Placement placement) const;

  /// Whether a host may get another number of ranks than it has in the baseline.
  bool may_pack = true;
  std::vector<Rank> pinned{};
  std::vector<std::uint64_t> peak_memory{};  // of each rank, if it is known
  /// For a launcher that chooses a host's slots itself: a host with k ranks has the first k of its list.
  std::vector<std::vector<Slot>> granted_slots{};
  RankOrder rank_order = RankOrder::free;  // needs `granted_slots`
  /// Of each rank; or none. A rank takes only a slot that the baseline gives to one of its class, and so a
  /// host keeps its number of each class under any `rank_order`. It rules out `may_pack`.
  std::vector<std::uint32_t> classes{};
  std::uint32_t class_period = 1;  // ranks that are so far apart are mostly of one class
  /// Whether the ranks of a host stay together and in their order, as some of their traffic is unknown. It
  /// rules out `may_pack`.
  bool keeps_hosts_whole = false;
};

}  // namespace rankfit
