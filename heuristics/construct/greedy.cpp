#include <algorithm>
#include <numeric>

#include "heuristics/catalog.hpp"
#include "heuristics/support/vertex_heap.hpp"

namespace rankfit {
namespace {

/// All ranks with no pull yet, and the heaviest talker on top.
VertexHeap waiting_ranks(const Graph& graph) {
  std::vector<Weight> volume(graph.size(), 0);
  for (Vertex v = 0; v < graph.size(); ++v) {
    for (const Edge& edge : graph.edges(v)) volume[v] += edge.weight;
  }
  std::vector<Vertex> order(graph.size());
  std::iota(order.rbegin(), order.rend(), 0);
  std::ranges::stable_sort(order, {}, [&](Vertex v) { return volume[v]; });
  VertexHeap waiting(graph.size());
  for (const Vertex v : order) waiting.push(v, 0);
  return waiting;
}

}  // namespace

/// Fills the slots in order. A waiting rank's key is the cost that it saves in the next slot, against a slot
/// as far as can be from all the ranks placed so far.
Placement map_greedy(const Problem& problem, const Search& /*search*/) {
  const Machine& machine = problem.machine;
  const std::vector<Level>& levels = machine.levels();
  VertexHeap waiting = waiting_ranks(problem.graph);
  const auto pull_neighbours = [&](Vertex v, Weight per_byte) {
    for (const Edge& edge : problem.graph.edges(v)) {
      if (waiting.contains(edge.to)) waiting.add_to_key(edge.to, per_byte * edge.weight);
    }
  };

  Placement placement(problem.ranks());
  std::vector<Vertex> rank_in_slot;
  for (Slot slot; slot.value < problem.ranks(); ++slot.value) {
    const Vertex v = rank_in_slot.emplace_back(waiting.pop());
    placement[v] = slot;
    pull_neighbours(v, Weight{levels.back().distance} - levels.front().distance);
    // The ranks of a group that is now full are one level further from the slots to come.
    for (std::size_t level = 0; level + 1 < levels.size(); ++level) {
      const SlotRange group = machine.group_around(slot, level);
      if (group.end != slot.value + 1) break;
      for (std::uint32_t full = group.begin; full < group.end; ++full) {
        pull_neighbours(rank_in_slot[full], Weight{levels[level].distance} - levels[level + 1].distance);
      }
    }
  }
  return placement;
}

}  // namespace rankfit
