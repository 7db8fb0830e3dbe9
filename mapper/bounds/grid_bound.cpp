#include "mapper/bounds/grid_bound.hpp"

#include <algorithm>
#include <array>
#include <cmath>

namespace rankfit {
namespace {

/// The shares of an axis's edges that may be lighter than the weight taken for all.
constexpr std::array lighter_shares{0.0, 0.03, 0.1, 0.25};

/// From each vertex to the next along the axis; 0 where the graph has no such edge.
std::vector<Weight> weights_along(const Graph& graph, const std::vector<Axis>& axes, const Axis& axis,
                                  bool is_ring) {
  std::vector<Weight> weights;
  for (Vertex v = 0; v < graph.size(); ++v) {
    const std::uint32_t next = (axis.coordinates[v] + 1) % axis.extent;
    if (next == 0 && !is_ring) continue;
    const auto leads_there = [&](const Edge& edge) {
      return axis.coordinates[edge.to] == next && std::ranges::all_of(axes, [&](const Axis& other) {
               return &other == &axis || other.coordinates[edge.to] == other.coordinates[v];
             });
    };
    const std::span<const Edge> edges = graph.edges(v);
    const auto found = std::ranges::find_if(edges, leads_there);
    weights.push_back(found != edges.end() ? found->weight : 0);
  }
  return weights;
}

}  // namespace

GridBound::GridBound(const Graph& graph, const std::vector<Axis>& axes)
    : vertices_(graph.size()), grids_(axes.empty() ? 0 : lighter_shares.size()) {
  for (const Axis& axis : axes) {
    const bool is_ring = axis.periodic && axis.extent > 2;
    std::vector<Weight> weights = weights_along(graph, axes, axis, is_ring);
    for (std::size_t i = 0; i < grids_.size() && !weights.empty(); ++i) {
      const auto even = weights.begin() +
                        static_cast<std::ptrdiff_t>(lighter_shares[i] * static_cast<double>(weights.size()));
      std::ranges::nth_element(weights, even);
      grids_[i].axes.push_back({axis.extent, is_ring, static_cast<double>(*even)});
      for (auto light = weights.begin(); light != even; ++light)
        grids_[i].lacking += static_cast<double>(*even - *light);
    }
  }
}

Weight GridBound::cut(std::uint32_t capacity) const {
  constexpr int halvings = 50;
  double best = 0;
  for (const EvenGrid& grid : grids_) {
    // Lagrange's way: any price for the logarithms gives a bound, and the best is that which just uses them
    // up.
    double low = 0;
    double high = 0;
    for (const EvenAxis& axis : grid.axes) high = std::max(high, 2 * axis.weight);
    for (int turn = 0; turn < halvings; ++turn) {
      const double price = (low + high) / 2;
      double cut = 0;
      double excess = -std::log(capacity);
      for (const EvenAxis& axis : grid.axes) {
        // For each vertex, where a line has this many members.
        const auto cut_of = [&](double members) {
          return members == axis.extent
                     ? 0
                     : axis.weight * (1 / members - (axis.is_ring ? 0 : 1.0 / axis.extent));
        };
        const double most = std::min(axis.extent, capacity);
        const double ideal = std::clamp(price > 0 ? axis.weight / price : most, 1.0, most);
        const double members =
            std::ranges::min(std::array{std::floor(ideal), std::ceil(ideal), most}, {},
                             [&](double count) { return cut_of(count) + price * std::log(count); });
        cut += cut_of(members);
        excess += std::log(members);
      }
      // The margin covers the rounding of the sums.
      best = std::max(best,
                      vertices_ * (cut + price * (excess - 1e-9)) * (1 - 1e-9) - grid.lacking * (1 + 1e-6));
      (excess > 0 ? low : high) = price;
    }
  }
  return static_cast<Weight>(std::ceil(best));
}

}  // namespace rankfit
