#pragma once

#include "heuristics/problem.hpp"

namespace rankfit {

/// Both give a weight that any division of the graph into groups of at most `capacity` vertices must cut.

/// A vertex can keep only its heaviest edges in its group.
Weight cut_bound_by_degrees(const Graph& graph, std::uint32_t capacity);

/// If a vertex sends a unit of flow to each of k vertices, itself included, k - capacity units must cross the
/// cut. So such flows are packed into the edges, within their weights, for as long as `work` lasts.
Weight cut_bound_by_flows(const Graph& graph, std::uint32_t capacity, double work, const Search& search);

}  // namespace rankfit
