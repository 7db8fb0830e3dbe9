#include "heuristics/bisection.hpp"

#include <algorithm>
#include <array>
#include <optional>

#include "heuristics/vertex_heap.hpp"

namespace rankfit {
namespace {

/// How much the cut falls if the vertex changes sides.
Weight gain_of(const Graph& graph, const Sides& sides, Vertex v) {
  Weight gain = 0;
  for (const Edge& edge : graph.edges(v)) gain += sides[edge.to] != sides[v] ? edge.weight : -edge.weight;
  return gain;
}

/// Moves each vertex at most once, the best first and uphill too, and keeps the best state of an allowed
/// size.
class Pass {
 public:
  Pass(const Graph& graph, SizeRange size, Sides& sides)
      : graph_(graph),
        size_(size),
        sides_(sides),
        movable_{VertexHeap(graph.size()), VertexHeap(graph.size())} {
    for (Vertex v = 0; v < graph.size(); ++v) {
      movable_[sides[v]].push(v, gain_of(graph, sides, v));
      on_side_0_ += sides[v] == 0 ? 1 : 0;
    }
  }

  /// Returns whether the sides changed.
  bool run() {
    const std::size_t patience = 20 + graph_.size() / 16;
    std::optional<Weight> best_gain = fits() ? std::optional<Weight>(0) : std::nullopt;
    std::size_t best_length = 0;
    Weight gain = 0;
    std::vector<Vertex> moved;
    while (!best_gain || moved.size() - best_length < patience) {
      const std::optional<std::uint8_t> from = side_to_take_from(best_gain ? tolerance : 0);
      if (!from) break;
      gain += movable_[*from].top_key();
      move(moved.emplace_back(movable_[*from].pop()));
      if (fits() && (!best_gain || gain > *best_gain)) {
        best_gain = gain;
        best_length = moved.size();
      }
    }
    for (std::size_t i = best_length; i < moved.size(); ++i) sides_[moved[i]] ^= 1;
    return best_length > 0;
  }

 private:
  /// An exact size can only be kept by leaving it for a moment.
  static constexpr std::int64_t tolerance = 2;

  bool fits() const { return on_side_0_ >= size_.least && on_side_0_ <= size_.most; }

  std::optional<std::uint8_t> side_to_take_from(std::int64_t slack) const {
    const bool may_shrink = !movable_[0].empty() && on_side_0_ > size_.least - slack;
    const bool may_grow = !movable_[1].empty() && on_side_0_ < size_.most + slack;
    if (!may_shrink && !may_grow) return std::nullopt;
    if (may_shrink != may_grow) return may_shrink ? 0 : 1;
    if (movable_[0].top_key() != movable_[1].top_key())
      return movable_[0].top_key() > movable_[1].top_key() ? 0 : 1;
    return on_side_0_ > size_.most ? 0 : 1;
  }

  void move(Vertex v) {
    sides_[v] ^= 1;
    on_side_0_ += sides_[v] == 0 ? 1 : -1;
    for (const Edge& edge : graph_.edges(v)) {
      VertexHeap& heap = movable_[sides_[edge.to]];
      if (heap.contains(edge.to))
        heap.add_to_key(edge.to, (sides_[edge.to] == sides_[v] ? -2 : 2) * edge.weight);
    }
  }

  const Graph& graph_;
  SizeRange size_;
  Sides& sides_;
  std::array<VertexHeap, 2> movable_;
  std::int64_t on_side_0_ = 0;
};

}  // namespace

Weight cut_weight(const Graph& graph, const Sides& sides) {
  Weight cut = 0;
  for (Vertex v = 0; v < graph.size(); ++v) {
    if (sides[v] != 0) continue;
    for (const Edge& edge : graph.edges(v)) cut += sides[edge.to] * edge.weight;
  }
  return cut;
}

Weight refine_bisection(const Graph& graph, SizeRange size, Sides& sides) {
  constexpr int most_passes = 20;
  for (int pass = 0; pass < most_passes; ++pass) {
    if (!Pass(graph, size, sides).run()) break;
  }
  return cut_weight(graph, sides);
}

Sides cut_order(const Graph& graph, SizeRange size, std::span<const Vertex> order) {
  Sides sides(graph.size(), 1);
  Weight cut = 0;
  std::optional<Weight> best_cut = size.least == 0 ? std::optional<Weight>(0) : std::nullopt;
  std::uint32_t best_size = 0;
  for (std::uint32_t taken = 1; taken <= size.most; ++taken) {
    cut -= gain_of(graph, sides, order[taken - 1]);
    sides[order[taken - 1]] = 0;
    if (taken >= size.least && (!best_cut || cut <= *best_cut)) {
      best_cut = cut;
      best_size = taken;
    }
  }
  for (std::uint32_t i = best_size; i < size.most; ++i) sides[order[i]] = 1;
  return sides;
}

}  // namespace rankfit
