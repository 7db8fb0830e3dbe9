#include "heuristics/construct/grid/stencil.hpp"

#include <algorithm>
#include <cmath>
#include <optional>
#include <unordered_map>
#include <utility>

#include "core/statistics/random.hpp"

namespace rankfit {
namespace {

constexpr std::size_t most_neighbours = 80;  // of a 4-D stencil with every diagonal
constexpr std::size_t most_remembered = 4096;
/// Edges and triangles that the search for the axes may look at, beyond a few passes over the graph. A dense
/// one has many ways to be no grid.
constexpr std::size_t most_steps = 5'000'000;
constexpr double clear_ratio = 1.25;  // between two weights of different kinds

/// How to tell a diagonal from the two edges that it cuts short.
enum class Diagonals {
  absent,
  lighter,         ///< As the halo of an edge is smaller than that of a face.
  less_overlapped  ///< Its ends have fewer neighbours in common.
};

/// The edges that seem to run along the axes. They are worked out on demand, because a graph that is no
/// grid gives itself away within a few vertices.
class AxisEdges {
 public:
  AxisEdges(const Graph& graph, Weight noise, Diagonals diagonals)
      : graph_(graph), noise_(noise), diagonals_(diagonals) {}

  /// The heaviest first.
  std::vector<Vertex> neighbours(Vertex v) const {
    if (diagonals_ == Diagonals::absent) return find_neighbours(v);
    if (remembered_.size() == most_remembered) remembered_.clear();
    const auto [entry, is_new] = remembered_.try_emplace(v);
    if (is_new) entry->second = find_neighbours(v);
    return entry->second;
  }

  std::size_t steps() const { return steps_; }

 private:
  std::vector<Vertex> find_neighbours(Vertex v) const {
    steps_ += graph_.edges(v).size();
    std::vector<Edge> edges = heavy_edges(v);
    if (diagonals_ != Diagonals::absent && edges.size() <= 2 * most_neighbours) drop_diagonals(v, edges);
    std::ranges::sort(edges, [](const Edge& a, const Edge& b) {
      return std::pair(b.weight, a.to) < std::pair(a.weight, b.to);
    });
    std::vector<Vertex> ends(edges.size());
    std::ranges::transform(edges, ends.begin(), &Edge::to);
    return ends;
  }

  std::vector<Edge> heavy_edges(Vertex v) const {
    std::vector<Edge> edges;
    edges.reserve(graph_.edges(v).size());
    std::ranges::copy_if(graph_.edges(v), std::back_inserter(edges),
                         [&](const Edge& edge) { return edge.weight > noise_; });
    return edges;
  }

  /// A step along an axis is never the weakest side of a triangle. Each triangle at `v` is seen from its side
  /// at `v`: a diagonal is weaker than some neighbour's edge to `v`, and that neighbour is adjacent to its
  /// end.
  void drop_diagonals(Vertex v, std::vector<Edge>& edges) const {
    steps_ += edges.size() * edges.size();
    std::vector<double> strengths;
    strengths.reserve(edges.size());
    for (const Edge& edge : edges) strengths.push_back(strength(v, edge.to, edge.weight));
    const double margin = diagonals_ == Diagonals::lighter ? clear_ratio : 1.01;
    std::vector<Edge> kept;
    for (std::size_t i = 0; i < edges.size(); ++i) {
      bool is_diagonal = false;
      for (std::size_t j = 0; j < edges.size() && !is_diagonal; ++j) {
        if (strengths[j] <= margin * strengths[i]) continue;
        const Weight third = graph_.weight_between(edges[j].to, edges[i].to);
        is_diagonal = third > noise_ && strength(edges[j].to, edges[i].to, third) > margin * strengths[i];
      }
      if (!is_diagonal) kept.push_back(edges[i]);
    }
    edges = std::move(kept);
  }

  double strength(Vertex a, Vertex b, Weight weight) const {
    if (diagonals_ == Diagonals::lighter) return static_cast<double>(weight);
    const std::span<const Edge> first = graph_.edges(a);
    const std::span<const Edge> second = graph_.edges(b);
    double common = 2;
    auto other = second.begin();
    for (const Edge& edge : first) {
      while (other != second.end() && other->to < edge.to) ++other;
      if (other != second.end() && other->to == edge.to && std::min(edge.weight, other->weight) > noise_)
        ++common;
    }
    const auto closed_degree = [&](std::span<const Edge> edges) {
      return 1 + static_cast<double>(
                     std::ranges::count_if(edges, [&](const Edge& edge) { return edge.weight > noise_; }));
    };
    return common / std::sqrt(closed_degree(first) * closed_degree(second));
  }

  const Graph& graph_;
  Weight noise_;
  Diagonals diagonals_;
  mutable std::unordered_map<Vertex, std::vector<Vertex>> remembered_;
  mutable std::size_t steps_ = 0;
};

bool contains(const std::vector<Vertex>& vertices, Vertex v) {
  return std::ranges::find(vertices, v) != vertices.end();
}

/// Follows each axis through one vertex, and fills in the rest of the grid square by square.
class GridFitter {
 public:
  GridFitter(const AxisEdges& axis_edges, std::uint32_t size, std::size_t& steps_left)
      : axis_edges_(axis_edges), size_(size), steps_left_(steps_left) {}

  std::vector<Axis> from(Vertex origin) {
    is_placed_.assign(size_, false);
    is_placed_[origin] = true;
    std::vector<Line> lines;
    std::uint64_t cells = 1;
    for (const Vertex first : axis_edges_.neighbours(origin)) {
      if (is_placed_[first] || cells == size_) continue;
      cells *= lines.emplace_back(follow(origin, first)).vertices.size();
      if (size_ % cells != 0) break;
    }
    steps_left_ -= std::min(steps_left_, axis_edges_.steps());
    if (cells != size_) return {};

    std::vector<Vertex> grid{origin};
    parents_.assign(1, 0);
    for (const Line& line : lines) {
      if (!extend(grid, line)) return {};
    }
    std::vector<Axis> axes;
    std::uint32_t stride = 1;
    for (const Line& line : lines) {
      const auto extent = static_cast<std::uint32_t>(line.vertices.size());
      Axis& axis = axes.emplace_back(Axis{extent, line.is_closed, 0, std::vector<std::uint32_t>(size_)});
      for (std::uint32_t cell = 0; cell < size_; ++cell) {
        const std::uint32_t step = cell / stride % extent;
        axis.coordinates[grid[cell]] = step < line.forward ? extent - line.forward + step : extent - 1 - step;
      }
      stride *= extent;
    }
    return axes;
  }

 private:
  struct Line {
    std::vector<Vertex> vertices;  // the origin, those ahead of it, then those behind, each going outwards
    std::uint32_t forward = 0;     // the origin and those ahead
    bool is_closed = false;
  };

  /// A neighbour that makes no square with the step before lies straight on.
  std::optional<Vertex> straight_on(Vertex previous, Vertex current) const {
    const std::vector<Vertex> behind = axis_edges_.neighbours(previous);
    const std::vector<Vertex> around = axis_edges_.neighbours(current);
    if (around.size() > most_neighbours) return std::nullopt;
    for (const Vertex next : around) {
      if (next == previous) continue;
      const auto closes_square = [&](Vertex v) { return v != current && contains(behind, v); };
      if (std::ranges::none_of(axis_edges_.neighbours(next), closes_square)) return next;
    }
    return std::nullopt;
  }

  Line follow(Vertex origin, Vertex first) {
    Line line{{origin}};
    const auto walk = [&](std::optional<Vertex> next) {
      for (Vertex previous = origin; next && !is_placed_[*next] && axis_edges_.steps() < steps_left_;) {
        is_placed_[line.vertices.emplace_back(*next)] = true;
        next = straight_on(std::exchange(previous, *next), line.vertices.back());
      }
      return next == origin;
    };
    line.is_closed = walk(first);
    line.forward = static_cast<std::uint32_t>(line.vertices.size());
    if (!line.is_closed) walk(straight_on(first, origin));
    return line;
  }

  /// Copies the grid so far along one more axis. A cell is next to its parent and to its own copy one step
  /// nearer to the origin.
  bool extend(std::vector<Vertex>& grid, const Line& line) {
    const std::size_t layer = grid.size();
    for (std::size_t step = 1; step < line.vertices.size(); ++step) {
      const std::size_t inner = step == line.forward ? 0 : (step - 1) * layer;
      grid.push_back(line.vertices[step]);
      parents_.push_back(static_cast<std::uint32_t>(inner));
      for (std::size_t cell = 1; cell < layer; ++cell) {
        const std::vector<Vertex> beside = axis_edges_.neighbours(grid[step * layer + parents_[cell]]);
        const std::vector<Vertex> below = axis_edges_.neighbours(grid[inner + cell]);
        const auto found =
            std::ranges::find_if(below, [&](Vertex v) { return !is_placed_[v] && contains(beside, v); });
        if (found == below.end()) return false;
        is_placed_[grid.emplace_back(*found)] = true;
        parents_.push_back(static_cast<std::uint32_t>(inner + cell));
      }
    }
    return true;
  }

  const AxisEdges& axis_edges_;
  std::uint32_t size_;
  std::size_t& steps_left_;
  std::vector<bool> is_placed_;
  std::vector<std::uint32_t> parents_;  // for each cell, a neighbouring one that is nearer to the origin
};

/// The weights that lie in the clear gaps between those of a vertex's edges, the greatest first.
std::vector<Weight> noise_limits(const Graph& graph, Vertex v) {
  std::vector<Weight> weights;
  for (const Edge& edge : graph.edges(v)) weights.push_back(edge.weight);
  std::ranges::sort(weights, std::greater());
  std::vector<Weight> limits;
  for (std::size_t kept = 1; kept <= std::min(weights.size(), most_neighbours); ++kept) {
    const auto lightest = static_cast<double>(weights[kept - 1]);
    const double next = kept < weights.size() ? static_cast<double>(weights[kept]) : lightest / 64;
    if (lightest >= clear_ratio * next) limits.push_back(static_cast<Weight>(std::sqrt(lightest * next)));
  }
  if (weights.size() <= most_neighbours) limits.push_back(0);
  return limits;
}

/// Returns the share of the weight that runs between cells that touch, if only at a corner.
double weigh_axes(const Graph& graph, std::vector<Axis>& axes) {
  double total = 0;
  double local = 0;
  for (Vertex v = 0; v < graph.size(); ++v) {
    for (const Edge& edge : graph.edges(v)) {
      if (edge.to < v) continue;
      const auto weight = static_cast<double>(edge.weight);
      bool touches = true;
      for (Axis& axis : axes) {
        const auto [low, high] = std::minmax(axis.coordinates[v], axis.coordinates[edge.to]);
        const std::uint32_t steps =
            axis.periodic ? std::min(high - low, axis.extent - (high - low)) : high - low;
        touches = touches && steps <= 2;
        if (steps <= 2) axis.weight += steps * weight;
      }
      total += weight;
      local += touches ? weight : 0;
    }
  }
  for (Axis& axis : axes)
    axis.weight /= (axis.extent - (axis.periodic ? 0.0 : 1.0)) * graph.size() / axis.extent;
  return local / total;
}

}  // namespace

std::vector<Axis> recognise_stencil(const Graph& graph, int origins) {
  Random random(graph.size());
  std::size_t steps_left = most_steps + 4 * graph.arcs();
  for (int tries = 0; tries < origins; ++tries) {
    const Vertex origin = random.below(graph.size());
    for (const Diagonals diagonals : {Diagonals::absent, Diagonals::lighter, Diagonals::less_overlapped}) {
      for (const Weight noise : noise_limits(graph, origin)) {
        if (steps_left == 0) return {};
        const AxisEdges axis_edges(graph, noise, diagonals);
        std::vector<Axis> axes = GridFitter(axis_edges, graph.size(), steps_left).from(origin);
        // Any path through all vertices passes for a 1-D grid, but then most edges do not follow it.
        if (!axes.empty() && weigh_axes(graph, axes) > (axes.size() == 1 ? 0.8 : 0.5)) return axes;
      }
    }
  }
  return {};
}

}  // namespace rankfit
