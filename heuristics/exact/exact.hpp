#pragma once

#include "heuristics/problem.hpp"

namespace rankfit {

inline constexpr std::uint32_t max_exact_ranks = 18;

/// A cost, or a difference of two, in bytes times distance.
using ExactCost = __int128;

struct Solution {
  Placement placement;
  bool is_proven;  // to be optimal; otherwise the search ran out of work or time
};

/// Dynamic programming over the subsets of the ranks, up the tree. Nothing if the time runs out.
std::optional<Placement> optimum_on_tree(const Traffic& traffic, const Machine& machine,
                                         const Search& search);

/// Branch and bound, which looks for a placement that is cheaper than `start`.
Solution optimum_on_matrix(const Traffic& traffic, const DistanceMatrix& matrix, const Search& search,
                           const Placement& start);

/// The bound with which that search begins (Gilmore and Lawler's). Takes time of ranks squared times slots.
WideCount assignment_bound(const Traffic& traffic, const DistanceMatrix& matrix);

}  // namespace rankfit
