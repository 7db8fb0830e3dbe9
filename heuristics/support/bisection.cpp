#include "heuristics/support/bisection.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <optional>

#include "heuristics/support/vertex_heap.hpp"

namespace rankfit {
namespace {

/// How much the cut falls if the vertex changes sides.
Weight gain_of(const Graph& graph, const Sides& sides, Vertex v) {
  Weight gain = 0;
  for (const Edge& edge : graph.edges(v)) gain += sides[edge.to] != sides[v] ? edge.weight : -edge.weight;
  return gain;
}

class FiducciaMattheyses {
 public:
  FiducciaMattheyses(const Graph& graph, SizeRange size, Sides& sides, std::span<const std::uint32_t> sizes)
      : graph_(graph),
        size_(size),
        sides_(sides),
        sizes_(sizes),
        states_(graph.size()),
        movable_{VertexHeap(graph.size()), VertexHeap(graph.size())} {
    for (Vertex v = 0; v < graph.size(); ++v) {
      Weight across = 0;
      for (const Edge& edge : graph.edges(v)) {
        states_[v].volume += edge.weight;
        across += (sides[edge.to] ^ sides[v]) * edge.weight;
      }
      states_[v].gain = 2 * across - states_[v].volume;
      cut_ += sides[v] * across;
      on_side_0_ += sides[v] == 0 ? size_of(v) : 0;
      tolerance_ = std::max(tolerance_, size_of(v));
    }
  }

  Weight cut() const { return cut_; }

  /// Moves each vertex at most once, the best first and uphill too, and keeps the best state. Returns whether
  /// that is a new one.
  bool run_pass() {
    ++pass_;
    for (Vertex v = 0; v < graph_.size(); ++v) {
      const bool is_on_border = states_[v].gain > -states_[v].volume || states_[v].volume == 0;
      if (is_on_border) movable_[sides_[v]].push(v, states_[v].gain);
    }
    const auto patience = static_cast<std::size_t>(10 + 2 * std::sqrt(graph_.size()));
    std::pair best(misfit(), cut_);
    std::size_t best_length = 0;
    moved_.clear();
    while (moved_.size() - best_length < patience) {
      const std::optional<std::uint8_t> from = side_to_take_from(best.first == 0 ? tolerance_ : 0);
      if (!from) break;
      move(moved_.emplace_back(movable_[*from].pop()));
      if (const std::pair state(misfit(), cut_); state < best) {
        best = state;
        best_length = moved_.size();
      }
    }
    for (; moved_.size() > best_length; moved_.pop_back()) flip(moved_.back(), [](Vertex, Weight) {});
    for (VertexHeap& heap : movable_) heap.clear();
    return best_length > 0;
  }

 private:
  struct State {
    Weight gain = 0;
    Weight volume = 0;
    std::uint32_t moved_in_pass = 0;
  };

  std::int64_t size_of(Vertex v) const { return sizes_.empty() ? 1 : sizes_[v]; }
  std::int64_t misfit() const {
    return std::max<std::int64_t>({0, size_.least - on_side_0_, on_side_0_ - size_.most});
  }

  std::optional<std::uint8_t> side_to_take_from(std::int64_t slack) {
    if (const std::uint8_t crowded = on_side_0_ > size_.most ? 0 : 1;
        slack == 0 && movable_[crowded].empty()) {
      for (Vertex v = 0; v < graph_.size(); ++v) {
        if (sides_[v] == crowded && states_[v].moved_in_pass != pass_)
          movable_[crowded].push(v, states_[v].gain);
      }
    }
    const bool may_shrink = !movable_[0].empty() && on_side_0_ > size_.least - slack;
    const bool may_grow = !movable_[1].empty() && on_side_0_ < size_.most + slack;
    if (!may_shrink && !may_grow) return std::nullopt;
    if (may_shrink != may_grow) return may_shrink ? 0 : 1;
    if (movable_[0].top_key() != movable_[1].top_key())
      return movable_[0].top_key() > movable_[1].top_key() ? 0 : 1;
    return on_side_0_ > size_.most ? 0 : 1;
  }

  template <class OnChange>
  void flip(Vertex v, OnChange on_change) {
    const std::uint8_t side = sides_[v] ^= 1;
    on_side_0_ += side == 0 ? size_of(v) : -size_of(v);
    cut_ -= states_[v].gain;
    states_[v].gain = -states_[v].gain;
    for (const Edge& edge : graph_.edges(v)) {
      const Weight change = (4 * (sides_[edge.to] ^ side) - 2) * edge.weight;
      states_[edge.to].gain += change;
      on_change(edge.to, change);
    }
  }

  void move(Vertex v) {
    states_[v].moved_in_pass = pass_;
    flip(v, [&](Vertex neighbour, Weight change) {
      VertexHeap& heap = movable_[sides_[neighbour]];
      if (heap.contains(neighbour)) {
        heap.add_to_key(neighbour, change);
      } else if (states_[neighbour].moved_in_pass != pass_) {
        heap.push(neighbour, states_[neighbour].gain);
      }
    });
  }

  const Graph& graph_;
  SizeRange size_;
  Sides& sides_;
  std::span<const std::uint32_t> sizes_;
  std::vector<State> states_;
  std::array<VertexHeap, 2> movable_;
  std::vector<Vertex> moved_;
  Weight cut_ = 0;
  std::int64_t on_side_0_ = 0;
  std::int64_t tolerance_ = 2;  // an exact size can only be kept by leaving it for a moment
  std::uint32_t pass_ = 0;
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

Weight refine_bisection(const Graph& graph, SizeRange size, Sides& sides,
                        std::span<const std::uint32_t> sizes) {
  constexpr int most_passes = 10;
  FiducciaMattheyses search(graph, size, sides, sizes);
  for (int pass = 0; pass < most_passes; ++pass) {
    if (!search.run_pass()) break;
  }
  return search.cut();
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
