#pragma once

#include "heuristics/construct/grid/stencil.hpp"
#include "heuristics/problem.hpp"

namespace rankfit {

struct Tiling {
  Placement placement;
  bool is_exact;  // the grid divides into equal boxes that fill the innermost groups
};

/// Cuts the grid into nested boxes, a box for each group of the machine. Where the grid does not divide, or
/// where that is cheaper, the boxes have steps in their sides.
Tiling tile_with_boxes(const Problem& problem, const Search& search, std::vector<Axis> axes);

}  // namespace rankfit
