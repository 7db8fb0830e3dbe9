#include "mapper/bounds/cut_bound.hpp"

#include <algorithm>
#include <cmath>
#include <functional>
#include <limits>
#include <numeric>
#include <queue>

namespace rankfit {

namespace {

/// A tree of shortest paths grows to at most this many groups' worth of vertices.
constexpr std::size_t widest_tree = 5;

/// Garg and Könemann's scheme: an edge gets longer as it fills, and flows take the shortest paths.
class FlowPacking {
 public:
  FlowPacking(const Graph& graph, std::uint32_t capacity)
      : graph_(graph),
        capacity_(capacity),
        lengths_(graph.arcs()),
        loads_(graph.arcs(), 0),
        visits_(graph.size()) {
    for (Vertex v = 0; v < graph.size(); ++v) {
      for (const Edge& edge : graph.edges(v)) lengths_[arc(edge)] = 1 / static_cast<double>(edge.weight);
    }
  }

  /// Only the cheaper half of the trees get flow.
  void run(double work, const Search& search) {
    std::vector<Vertex> sources(graph_.size());
    std::iota(sources.begin(), sources.end(), 0);
    Random(1).shuffle(sources);
    double bar = 0;
    constexpr double step = 1.05;
    for (std::size_t turn = 0; work_ < work && bar < 1e250 && !search.expired(); ++turn) {
      const double price = grow_tree(sources[turn % sources.size()]);
      if (tree_.size() <= capacity_) continue;
      if (bar == 0 || price <= bar) {
        send_flow();
        bar = std::min(bar == 0 ? price : bar / step, 2 * price);
      } else {
        bar *= step;
      }
    }
  }

  /// All flows are scaled alike. An edge may then be overloaded, if what it has too much is taken off the
  /// bound.
  double bound() const {
    std::vector<std::pair<double, double>> limits;  // the scale at which an edge is full, and its load
    for (Vertex v = 0; v < graph_.size(); ++v) {
      for (const Edge& edge : graph_.edges(v)) {
        if (const double load = loads_[arc(edge)]; edge.to > v && load > 0)
          limits.emplace_back(static_cast<double>(edge.weight) / load, load);
      }
    }
    std::ranges::sort(limits);
    double slope = crossing_;
    double full_weight = 0;
    for (const auto& [scale, load] : limits) {
      // The margin covers the rounding of the sums.
      if (slope - load <= 1e-6 * crossing_) return (scale * slope + full_weight) * (1 - 1e-6);
      slope -= load;
      full_weight += scale * load;
    }
    return 0;
  }

 private:
  struct Visit {
    std::uint64_t tree = 0;  // the last that has reached the vertex
    double distance = 0;
    Vertex parent = 0;
    std::uint32_t descendants = 0;  // itself included; zero until it is in the tree
    const Edge* from_parent = nullptr;
  };

  std::size_t arc(const Edge& edge) const { return &edge - graph_.edges(0).data(); }

  /// Grows while that lowers the length of all paths for each unit that must cross, and returns that.
  double grow_tree(Vertex source) {
    tree_.clear();
    visits_[source] = {++trees_, 0, source, 0, nullptr};
    using Entry = std::pair<double, Vertex>;
    std::priority_queue<Entry, std::vector<Entry>, std::greater<>> nearest;
    nearest.emplace(0, source);
    double length = 0;
    double price = std::numeric_limits<double>::infinity();
    while (!nearest.empty() && nearest.top().first < price && tree_.size() < widest_tree * capacity_) {
      const auto [distance, v] = nearest.top();
      nearest.pop();
      if (visits_[v].descendants > 0) continue;
      visits_[v].descendants = 1;
      tree_.push_back(v);
      length += distance;
      if (tree_.size() > capacity_) price = length / static_cast<double>(tree_.size() - capacity_);
      for (const Edge& edge : graph_.edges(v)) {
        const double via = distance + lengths_[arc(edge)];
        Visit& visit = visits_[edge.to];
        if (via >= price || (visit.tree == trees_ && via >= visit.distance)) continue;
        visit = {trees_, via, v, 0, &edge};
        nearest.emplace(via, edge.to);
      }
      work_ += 25 + static_cast<double>(graph_.edges(v).size()) / 2;
    }
    return price;
  }

  void send_flow() {
    double flow = std::numeric_limits<double>::infinity();
    for (std::size_t i = tree_.size(); i-- > 1;) {
      const Visit& visit = visits_[tree_[i]];
      visits_[visit.parent].descendants += visit.descendants;
      flow = std::min(flow, static_cast<double>(visit.from_parent->weight) / visit.descendants);
    }
    for (const Vertex v : std::span(tree_).subspan(1)) {
      const Visit& visit = visits_[v];
      const std::size_t down = arc(*visit.from_parent);
      const std::size_t up = arc(*std::ranges::lower_bound(graph_.edges(v), visit.parent, {}, &Edge::to));
      const double load = flow * visit.descendants;
      loads_[up] = loads_[down] += load;
      lengths_[up] = lengths_[down] *= 1 + load / static_cast<double>(visit.from_parent->weight);
    }
    crossing_ += flow * static_cast<double>(tree_.size() - capacity_);
  }

  const Graph& graph_;
  std::size_t capacity_;
  std::vector<double> lengths_;
  std::vector<double> loads_;
  std::vector<Visit> visits_;
  std::vector<Vertex> tree_;  // nearest first
  std::uint64_t trees_ = 0;
  double crossing_ = 0;
  double work_ = 0;
};

}  // namespace

Weight cut_bound_by_degrees(const Graph& graph, std::uint32_t capacity) {
  Weight twice = 0;
  std::vector<Weight> weights;
  for (Vertex v = 0; v < graph.size(); ++v) {
    if (graph.edges(v).size() < capacity) continue;
    weights.clear();
    for (const Edge& edge : graph.edges(v)) weights.push_back(edge.weight);
    const auto lost = weights.begin() + capacity - 1;
    std::ranges::nth_element(weights, lost, std::greater());
    twice += std::accumulate(lost, weights.end(), Weight{0});
  }
  return (twice + 1) / 2;
}

Weight cut_bound_by_flows(const Graph& graph, std::uint32_t capacity, double work, const Search& search) {
  // Less than a few visits to each vertex would prove next to nothing.
  if (graph.arcs() == 0 || capacity >= graph.size() ||
      work < 150.0 * graph.size() + 3 * static_cast<double>(graph.arcs()) || search.expired())
    return 0;
  FlowPacking packing(graph, capacity);
  packing.run(work, search);
  return static_cast<Weight>(packing.bound());
}

}  // namespace rankfit
