#pragma once

#include <vector>

#include "heuristics/problem.hpp"

namespace rankfit {

/// Vertices shared out among the groups of one level of the machine.
struct Partition {
  const Graph& graph;
  const Machine& machine;
  std::size_t level;
  std::vector<std::uint32_t> capacities;  // for the members
  std::vector<std::uint32_t> group_of;
  std::vector<std::vector<Vertex>> members;  // of each group; a vertex that is in no list stays where it is

  Weight distance(std::uint32_t a, std::uint32_t b) const {
    const Level& tier = machine.levels()[level];
    return a == b ? tier.distance : machine.distance(Slot(tier.first_slot[a]), Slot(tier.first_slot[b]));
  }
};

/// Anneals a few neighbouring groups at a time, side by side and in changing company, and keeps each result
/// that lowers the cost. Returns by how much it fell.
Weight improve_partition(Partition& partition, double work, const Search& search);

}  // namespace rankfit
