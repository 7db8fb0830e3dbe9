#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "core/graph.hpp"

namespace rankfit {

/// For each vertex, its side: 0 or 1.
using Sides = std::vector<std::uint8_t>;

/// How many vertices side 0 may have.
struct SizeRange {
  std::uint32_t least;
  std::uint32_t most;
};

Weight cut_weight(const Graph& graph, const Sides& sides);

/// Brings side 0 to an allowed size, then lowers the cut by Fiduccia-Mattheyses passes. Returns the cut.
Weight refine_bisection(const Graph& graph, SizeRange size, Sides& sides);

/// Cuts an order of the vertices at the cheapest allowed place; the front becomes side 0.
Sides cut_order(const Graph& graph, SizeRange size, std::span<const Vertex> order);

}  // namespace rankfit
