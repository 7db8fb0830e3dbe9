#include "heuristics/problem.hpp"

#include <algorithm>

namespace rankfit {

Weight Problem::cost(const Placement& placement) const {
  Weight total = 0;
  for (Vertex v = 0; v < ranks(); ++v) {
    for (const Edge& edge : graph.edges(v)) {
      if (edge.to > v) total += edge.weight * machine.distance(placement[v], placement[edge.to]);
    }
  }
  return total;
}

Graph graph_for(const Traffic& traffic, const Machine& machine) {
  Weight distance_sum = 1;
  for (const Level& level : machine.levels()) distance_sum += level.distance;
  return Graph::from_traffic(traffic, (Weight{1} << 59) / distance_sum);
}

}  // namespace rankfit
