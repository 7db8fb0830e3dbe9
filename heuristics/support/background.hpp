#pragma once

#include <optional>

#include "core/graph.hpp"

namespace rankfit {

/// The graph without the weight that nearly all pairs share, which no order of the ranks changes, and without
/// a haze of edges that together weigh next to nothing. Nothing if few edges would go.
std::optional<Graph> without_background(const Graph& graph);

}  // namespace rankfit
