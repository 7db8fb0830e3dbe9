#pragma once

#include "heuristics/problem.hpp"

namespace rankfit {

/// For a network that is no tree: lets like hosts trade all their ranks, as one mapping problem of its own.
void arrange_hosts(const Problem& problem, const Search& search, Placement& placement);

/// The same for any network, by annealing, while the hosts of the marked ranks keep theirs.
void anneal_hosts_around(const std::vector<bool>& is_fixed, const Problem& problem, const Search& search,
                         Placement& placement);

}  // namespace rankfit
