#pragma once

#include <vector>

#include "heuristics/construct/grid/stencil.hpp"

namespace rankfit {

/// An isoperimetric bound on the weight that is cut when a grid is divided into groups.
///
/// Let each vertex count the members of its group that are on its line along each axis. By Han's inequality,
/// the logarithms of these counts add up to no more than that of the group's size, in the mean. A line with
/// few members is cut often, and so the cut is least for a box.
class GridBound {
 public:
  /// It counts the edges along the axes, and no diagonal.
  GridBound(const Graph& graph, const std::vector<Axis>& axes);

  Weight cut(std::uint32_t capacity) const;

 private:
  /// The edges along an axis are taken to have one weight, and what the lighter ones lack is taken off.
  struct EvenAxis {
    std::uint32_t extent;
    bool is_ring;
    double weight;
  };
  struct EvenGrid {
    std::vector<EvenAxis> axes;
    double lacking = 0;
  };

  double vertices_;
  std::vector<EvenGrid> grids_;
};

}  // namespace rankfit
