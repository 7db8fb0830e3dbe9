#include "heuristics/problem.hpp"

#include <algorithm>
#include <cmath>

namespace rankfit {

Weight Problem::cost(const Placement& placement) const {
  Weight total = 0;
  if (!machine.has_symmetric_distances()) {
    for_each_pair(traffic, [&](const Flow& flow) {
      total += static_cast<Weight>(flow.volume.bytes >> graph.shift()) *
               machine.distance(placement[flow.from.value], placement[flow.to.value]);
    });
    return total;
  }
  for (Vertex v = 0; v < ranks(); ++v) {
    for (const Edge& edge : graph.edges(v)) {
      if (edge.to > v) total += edge.weight * machine.distance(placement[v], placement[edge.to]);
    }
  }
  return total;
}

double Problem::skew(Vertex a, Vertex b) const {
  const auto sent = [&](Vertex from, Vertex to) {
    const auto ends = [](const Flow& flow) { return std::pair(flow.from.value, flow.to.value); };
    const auto found = std::ranges::lower_bound(traffic.flows, std::pair(from, to), {}, ends);
    return found != traffic.flows.end() && ends(*found) == std::pair(from, to)
               ? static_cast<double>(found->volume.bytes)
               : 0;
  };
  return std::ldexp(sent(a, b) - sent(b, a), -graph.shift());
}

double Search::work(const Problem& problem) const {
  const double size =
      problem.ranks() + std::min(static_cast<double>(problem.graph.arcs()) / 8, 3.0 * problem.ranks());
  const double usual = std::min(3e5 * std::pow(size, 0.7), 3e9);
  return share *
         by_effort(std::min(400 * size, usual / 10), usual, std::min(40 * usual, std::max(1.8e9, 3 * usual)));
}

Graph graph_for(const Traffic& traffic, const Machine& machine) {
  Weight distance_sum = 1;
  for (const Level& level : machine.levels()) distance_sum += level.distance;
  if (const auto& network = machine.parts().host_distances) distance_sum += network->greatest();
  return Graph::from_traffic(traffic, (Weight{1} << 59) / distance_sum);
}

}  // namespace rankfit
