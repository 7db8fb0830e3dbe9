#pragma once

#include <vector>

#include "core/graph.hpp"

namespace rankfit {

struct Axis {
  std::uint32_t extent;
  bool periodic;
  double weight;                           // of all edges across a cut of this axis, for each cell of the cut
  std::vector<std::uint32_t> coordinates;  // of each vertex
};

/// The axes of the Cartesian grid that the vertices form, in whatever order they are numbered; none if they
/// form no grid. Edges besides those along the axes do no harm if they are diagonals or lighter.
/// The search starts from up to `origins` vertices, since one may have stray edges.
std::vector<Axis> recognise_stencil(const Graph& graph, int origins = 4);

}  // namespace rankfit
