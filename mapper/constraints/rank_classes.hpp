#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "heuristics/problem.hpp"
#include "mapper/methods.hpp"

// For a machine that has just one slot for each rank.
namespace rankfit {

/// Gives each rank a slot that the baseline gives to one of its class, as near to its own as there is one.
/// The damage is then mended with swaps within the classes. Pinned ranks must have their own slots already.
void restore_classes(std::span<const std::uint32_t> classes, const Placement& baseline,
                     const std::vector<bool>& is_pinned, const Problem& problem, const Search& search,
                     Placement& placement);

/// Placements in which runs of `period` ranks trade their slots whole, and which so keep classes of that
/// period by themselves. None unless the baseline has each such run on one host.
std::vector<Candidate> trade_whole_periods(std::uint32_t period, const Placement& baseline,
                                           const Problem& problem, const Search& search);

}  // namespace rankfit
