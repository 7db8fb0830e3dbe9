#pragma once

#include <functional>
#include <span>

#include "heuristics/problem.hpp"
#include "heuristics/support/bisection.hpp"

namespace rankfit {

/// Some ranks, to be divided between two neighbouring parts of the machine.
struct Split {
  const Graph& graph;             // among these ranks only; it has an edge
  std::span<const Vertex> ranks;  // the rank that each vertex stands for
  SizeRange size;                 // leaves neither side empty
  const Search& search;           // once it has expired, any sides will do
};

/// Proposes sides for a split; they need not have an allowed size. Called from several threads at once.
using Bisector = std::function<Sides(const Split& split, std::uint32_t attempt, std::uint64_t seed)>;

/// Halves the machine's tree again and again, and the ranks along with it. Each split is the best of
/// `attempts` proposals, each refined to the exact size.
Placement multisect(const Problem& problem, const Search& search, std::uint32_t attempts,
                    const Bisector& bisector);

/// The same inside each group of `level`, for the ranks that it has. A group changes only for the better.
void resect_groups(const Problem& problem, const Search& search, std::size_t level, std::uint32_t attempts,
                   const Bisector& bisector, Placement& placement);

/// About how much work one multilevel attempt at each split takes.
double multisection_work(const Problem& problem);

/// How many multilevel attempts at each split fit into that much work; at least one.
std::uint32_t attempts_within(const Problem& problem, double work);

}  // namespace rankfit
