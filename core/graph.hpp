#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "core/traffic.hpp"

namespace rankfit {

/// A rank's number in the whole graph; in a subgraph, its position there.
using Vertex = std::uint32_t;
using Weight = std::int64_t;

struct Edge {
  Vertex to;
  Weight weight;  // positive
};

/// The communication graph: undirected, without loops, in compressed sparse rows.
class Graph {
 public:
  /// An edge weighs the bytes of both directions. Weights are divided by a power of two if that is needed
  /// to keep their sum, over both ends of all edges, within about `weight_budget`; no edge vanishes.
  /// A large all-to-all is represented by a sample of its pairs that carries all of its bytes.
  static Graph from_traffic(const Traffic& traffic, Weight weight_budget);

  std::uint32_t size() const { return static_cast<std::uint32_t>(first_edge_.size() - 1); }

  /// Counts each edge at both ends.
  std::size_t arcs() const { return edges_.size(); }

  std::span<const Edge> edges(Vertex v) const {
    return {edges_.data() + first_edge_[v], edges_.data() + first_edge_[v + 1]};
  }

  /// By how many bits the traffic's bytes were shifted to make the weights.
  int shift() const { return shift_; }

  /// Zero if there is no such edge. Not for a contracted graph, whose rows are in no order.
  Weight weight_between(Vertex a, Vertex b) const;

  /// The graph among the vertices whose entry in `parts` is `part`, which keep their order.
  Graph subgraph(std::span<const std::uint8_t> parts, std::uint8_t part) const;

  /// The graph among these vertices, which are in ascending order. `position(v)` is the place of v among
  /// them, or any greater number if it has none.
  template <class Position>
  Graph among(std::span<const Vertex> vertices, Position position) const {
    Graph sub;
    for (const Vertex v : vertices) {
      for (const Edge& edge : edges(v)) {
        if (const Vertex to = position(edge.to); to < vertices.size())
          sub.edges_.push_back({to, edge.weight});
      }
      sub.first_edge_.push_back(sub.edges_.size());
    }
    return sub;
  }

  /// One vertex for each cluster; an edge weighs all those between two clusters.
  Graph contracted(std::span<const Vertex> cluster_of, std::uint32_t clusters) const;

  /// Without the edges of at most `threshold`, and with `background` taken from the others.
  Graph above(Weight threshold, Weight background) const;

 private:
  std::vector<std::size_t> first_edge_{0};
  std::vector<Edge> edges_;
  int shift_ = 0;
};

/// A graph in the arrays that METIS and Scotch take.
template <class Int>
struct NarrowGraph {
  /// Scales the weights down so that their sum is at most about `weight_budget`, and drops the edges
  /// that this rounds to nothing.
  NarrowGraph(const Graph& graph, Weight weight_budget) {
    Weight total = 0;
    for (Vertex v = 0; v < graph.size(); ++v) {
      for (const Edge& edge : graph.edges(v)) total += edge.weight;
    }
    const Weight unit = total / weight_budget + 1;
    for (Vertex v = 0; v < graph.size(); ++v) {
      for (const Edge& edge : graph.edges(v)) {
        const Weight scaled = (edge.weight + unit / 2) / unit;
        if (scaled == 0) continue;
        neighbours.push_back(static_cast<Int>(edge.to));
        weights.push_back(static_cast<Int>(scaled));
      }
      first_edge.push_back(static_cast<Int>(neighbours.size()));
    }
  }

  std::vector<Int> first_edge{0};
  std::vector<Int> neighbours;
  std::vector<Int> weights;
};

}  // namespace rankfit
