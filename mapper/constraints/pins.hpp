#pragma once

#include <span>

#include "heuristics/problem.hpp"

namespace rankfit {

/// Brings each marked rank to its slot in `pinned_slots`. Where groups of the machine are alike, they trade
/// their ranks whole, which costs nothing; any other damage is then mended with the unmarked ranks.
void restore_pinned(const std::vector<bool>& is_pinned, const Placement& pinned_slots, const Problem& problem,
                    const Search& search, Placement& placement);

}  // namespace rankfit
