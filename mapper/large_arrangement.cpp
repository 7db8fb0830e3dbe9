#include "mapper/large_arrangement.hpp"

#include <algorithm>

#include "heuristics/qap/folding.hpp"
#include "heuristics/qap/slot_tree.hpp"
#include "mapper/portfolio.hpp"

namespace rankfit {
namespace {

/// Nothing unless that beats the start.
std::optional<Placement> folded_grid(const Graph& graph, const Lattice& lattice, const HostDistances& network,
                                     const Search& search, const Placement& start) {
  constexpr double most_foldings = 1000;
  constexpr std::uint32_t sampled_units = 1024;
  const std::vector<Axis> axes = recognise_stencil(graph, 1);
  if (axes.empty()) return std::nullopt;
  const std::uint32_t stride = std::max(1U, graph.size() / sampled_units);
  const auto cost_of = [&](const Placement& placement) {
    Random random(1);
    Weight cost = 0;
    for (Vertex first = 0; first + stride <= graph.size(); first += stride) {
      const Vertex unit = first + random.below(stride);
      for (const Edge& edge : graph.edges(unit))
        cost += edge.weight * network.at(placement[unit].value, placement[edge.to].value);
    }
    return cost;
  };
  std::optional<Placement> folded = fold_onto(lattice, axes, most_foldings, search, cost_of);
  return folded && cost_of(*folded) < cost_of(start) ? folded : std::nullopt;
}

/// The tree does not say which sides of two halves face each other. So a unit tries the slots around its
/// partners', by the true distances. `network` has its hosts in the order of the slots.
void draw_together(const Problem& problem, const HostDistances& network, const Search& search,
                   Placement& placement) {
  constexpr std::size_t least_rounds = 100;
  constexpr std::uint32_t widest_step = 8;  // as a power of two
  constexpr Vertex vacant = ~0U;
  const Graph& graph = problem.graph;
  std::vector<Vertex> occupants(problem.machine.slots(), vacant);
  for (Vertex unit = 0; unit < graph.size(); ++unit) occupants[placement[unit].value] = unit;
  const auto rise_of = [&](Vertex unit, std::uint32_t to, Vertex other) {
    Weight rise = 0;
    for (const Edge& edge : unit == vacant ? std::span<const Edge>() : graph.edges(unit)) {
      const std::uint32_t there = placement[edge.to].value;
      if (edge.to != other)
        rise += edge.weight * (Weight{network.at(to, there)} - network.at(placement[unit].value, there));
    }
    return rise;
  };
  const double degree = 1 + static_cast<double>(graph.arcs()) / graph.size();
  const auto rounds =
      std::max(least_rounds, static_cast<std::size_t>(search.work(problem) / degree / graph.size() / 4));
  Random random(search.seed);
  for (std::size_t round = 0; round < rounds && !search.expired(); ++round) {
    for (Vertex unit = 0; unit < graph.size(); ++unit) {
      const std::span<const Edge> edges = graph.edges(unit);
      if (edges.empty()) continue;
      const std::uint32_t reach = 2U << random.below(widest_step);
      const Vertex partner = edges[random.below(static_cast<std::uint32_t>(edges.size()))].to;
      const std::uint32_t to = placement[partner].value + random.below(2 * reach + 1) - reach;
      const std::uint32_t from = placement[unit].value;
      if (to >= occupants.size() || to == from) continue;
      const Vertex other = occupants[to];
      if (rise_of(unit, to, other) + rise_of(other, from, unit) > 0) continue;
      std::swap(occupants[from], occupants[to]);
      placement[unit] = Slot(to);
      if (other != vacant) placement[other] = Slot(from);
    }
  }
}

}  // namespace

Placement arranged_at_large(const Traffic& traffic, const Machine& machine,
                            std::span<const std::uint32_t> places, const Search& search,
                            const Placement& start) {
  const HostDistances network = machine.parts().host_distances->among(places);
  const Graph graph = graph_for(traffic, machine);
  const std::optional<Lattice> lattice = lattice_of_hosts(machine, places);
  if (auto folded = lattice ? folded_grid(graph, *lattice, network, search, start) : std::nullopt)
    return std::move(*folded);
  if (search.expired()) return start;

  const SlotTree tree(network, static_cast<std::uint32_t>(places.size()));
  const Problem on_tree{traffic, graph, tree.machine()};
  Placement placement =
      run_on_tree(on_tree, {search.seed, Effort::fast, search.deadline}, {"", tree.from_matrix(start)})
          .front()
          .placement;
  draw_together(on_tree, network.among(tree.order()), search, placement);
  return tree.to_matrix(placement);
}

}  // namespace rankfit
