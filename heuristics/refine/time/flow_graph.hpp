#pragma once

#include <span>
#include <vector>

#include "core/graph.hpp"
#include "model/time_model.hpp"

namespace rankfit {

inline constexpr std::size_t turn_pairs = most_turns * most_turns;

/// Both directions between a vertex and one partner.
struct FlowEdge {
  Vertex with;
  float bytes_out;
  float bytes_in;
  float messages_out;
  float messages_in;
  Turn turn_out;
  Turn turn_in;

  /// Edges with one partner add up if they agree in this.
  std::size_t turns() const { return turn_out * most_turns + turn_in; }

  double bytes() const { return double{bytes_out} + bytes_in; }
};

/// The traffic as the search for time sees it: with directions and messages, which `Graph` lacks.
class FlowGraph {
 public:
  /// A large all-to-all is represented by a sample of its pairs, or set aside if it has all ranks. The
  /// lightest pairs, with a hundredth of the traffic together, are left out. Volumes have the model's
  /// weights.
  static FlowGraph from_traffic(const Traffic& traffic, const TimeModel& model, double bytes_per_message);

  /// One vertex for each cluster.
  FlowGraph contracted(std::span<const Vertex> cluster_of, std::uint32_t clusters) const;

  std::uint32_t size() const { return static_cast<std::uint32_t>(first_.size() - 1); }
  std::size_t arcs() const { return edges_.size(); }
  std::span<const FlowEdge> of(Vertex v) const {
    return {edges_.data() + first_[v], edges_.data() + first_[v + 1]};
  }

  /// Its loads depend only on how many ranks each host has.
  std::span<const AllToAll* const> set_aside() const { return set_aside_; }

 private:
  /// Adds up the arcs of each pair and turn. `for_each_arc` gives its visitor each with its vertex.
  template <class Arcs>
  FlowGraph(std::uint32_t vertices, Arcs for_each_arc);
  void drop_lightest(double bytes_per_message);

  std::vector<std::size_t> first_{0};
  std::vector<FlowEdge> edges_;
  std::vector<const AllToAll*> set_aside_;
};

}  // namespace rankfit
