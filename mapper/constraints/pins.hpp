#pragma once

#include <span>

#include "heuristics/problem.hpp"

namespace rankfit {

/// Brings each marked rank to its slot in `homes`. Where groups of the machine are alike, they trade their
/// ranks whole, which costs nothing; any other damage is then mended with the unmarked ranks.
void bring_home(const std::vector<bool>& is_pinned, const Placement& homes, const Problem& problem,
                const Search& search, Placement& placement);

}  // namespace rankfit
