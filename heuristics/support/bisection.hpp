#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "core/graph.hpp"

namespace rankfit {

/// For each vertex, its side: 0 or 1.
using Sides = std::vector<std::uint8_t>;

/// How many ranks side 0 may have.
struct SizeRange {
  std::uint32_t least;
  std::uint32_t most;
};

Weight cut_weight(const Graph& graph, const Sides& sides);

/// Brings side 0 to an allowed size, then lowers the cut by Fiduccia-Mattheyses passes. Returns the cut.
/// In a contracted graph, `sizes` has the ranks in each vertex, and side 0 gets as near that size as it can.
Weight refine_bisection(const Graph& graph, SizeRange size, Sides& sides,
                        std::span<const std::uint32_t> sizes = {});

/// Cuts an order of the vertices at the cheapest allowed place; the front becomes side 0.
Sides cut_order(const Graph& graph, SizeRange size, std::span<const Vertex> order);

}  // namespace rankfit
