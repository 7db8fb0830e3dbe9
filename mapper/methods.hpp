#pragma once

#include <cstdint>
#include <vector>

#include "heuristics/exact/exact.hpp"
#include "mapper/pool.hpp"

namespace rankfit {

/// The searches that differ between a tree and a distance matrix, for which mapping is a quadratic assignment
/// problem.
struct Methods {
  /// What `auto` runs. Returns a few placements, for the caller to judge by the exact cost.
  std::vector<Candidate> (*portfolio)(const Problem& problem, const Search& search,
                                      const Candidate& baseline);
  /// A cost that no placement goes under, if it gives no host more than `ranks_per_host`.
  WideCount (*lower_bound)(const Problem& problem, std::uint32_t ranks_per_host, const Search& search);
  /// Works on the traffic itself, without rounding. The result costs no more than `start`.
  Solution (*solve_exactly)(const Problem& problem, const Search& search, const Placement& start);
  /// Whether that takes no longer than the portfolio would at this effort.
  bool (*is_quick_to_solve)(const Problem& problem, const Search& search);
};

const Methods& methods_for(const Machine& machine);

}  // namespace rankfit
