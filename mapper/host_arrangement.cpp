#include "mapper/host_arrangement.hpp"

#include <algorithm>
#include <cmath>
#include <memory>
#include <numeric>

#include "mapper/large_arrangement.hpp"
#include "mapper/methods.hpp"
#include "topology/machine_description.hpp"

namespace rankfit {
namespace {

using HostNumbers = std::vector<std::uint32_t>;

constexpr std::size_t most_hosts_in_a_matrix = 4096;

/// The ranks of each host as one vertex, and where those go.
struct HostGraph {
  HostGraph(const Problem& problem, const Placement& placement)
      : machine(problem.machine), destination(machine.hosts().size()) {
    std::iota(destination.begin(), destination.end(), 0);
    HostNumbers host_of;
    host_of.reserve(placement.size());
    for (const Slot slot : placement) host_of.push_back(machine.host_of(slot));
    graph = problem.graph.contracted(host_of, static_cast<std::uint32_t>(destination.size()));
  }

  Weight rise_by_swapping(std::uint32_t a, std::uint32_t b) const {
    Weight rise = 0;
    for (const auto& [own, other] : {std::pair(a, b), std::pair(b, a)}) {
      for (const Edge& edge : graph.edges(own)) {
        if (edge.to == other) continue;
        rise += edge.weight * (Weight{machine.host_distance(destination[other], destination[edge.to])} -
                               machine.host_distance(destination[own], destination[edge.to]));
      }
    }
    return rise;
  }

  Weight cost() const {
    Weight total = 0;
    for (Vertex host = 0; host < graph.size(); ++host) {
      for (const Edge& edge : graph.edges(host))
        total += edge.weight * machine.host_distance(destination[host], destination[edge.to]);
    }
    return total / 2;
  }

  void move(Placement& placement) const {
    for (Slot& slot : placement) {
      const std::uint32_t host = machine.host_of(slot);
      slot.value += machine.slots_of_host(destination[host]).begin - machine.slots_of_host(host).begin;
    }
  }

  const Machine& machine;
  HostNumbers destination;
  Graph graph;
};

Machine machine_of(DistanceMatrix matrix) {
  MachineDescription description;
  description.hierarchy = {{1, matrix.slots}, {}};
  MachineParts parts = parts_of(description);
  parts.distances = {0, std::ranges::max(matrix.distances)};
  parts.distance_matrix = std::make_shared<const DistanceMatrix>(std::move(matrix));
  return Machine(std::move(parts));
}

/// The traffic is between units, and the slots are positions among the `places`.
Placement arranged_by_matrix(const Traffic& traffic, const Machine& machine,
                             std::span<const std::uint32_t> places, const Search& search,
                             const Placement& start) {
  const Machine network = machine_of(machine.parts().host_distances->among(places).as_matrix());
  const Graph graph = graph_for(traffic, network);
  return methods_for(network).portfolio({traffic, graph, network}, search, {"", start}).front().placement;
}

}  // namespace

void arrange_hosts(const Problem& problem, const Search& search, Placement& placement) {
  const std::vector<HostNumbers> classes = problem.machine.like_hosts();
  const HostNumbers& places = *std::ranges::max_element(classes, {}, &HostNumbers::size);
  // Numbered by their lowest ranks, the boxes of a tiled grid form a grid again.
  constexpr std::uint32_t none = ~0U;
  HostNumbers unit_of(problem.machine.hosts().size(), none);
  HostNumbers units;
  Placement start;
  for (const Slot slot : placement) {
    const std::uint32_t host = problem.machine.host_of(slot);
    const auto place = std::ranges::lower_bound(places, host);
    if (unit_of[host] != none || place == places.end() || *place != host) continue;
    unit_of[host] = static_cast<std::uint32_t>(units.size());
    units.push_back(host);
    start.emplace_back(place - places.begin());
  }
  HostGraph hosts(problem, placement);
  if (!units.empty() && !search.expired()) {
    TrafficBuilder builder(static_cast<std::uint32_t>(units.size()), "the traffic between hosts");
    for (const std::uint32_t host : units) {
      for (const Edge& edge : hosts.graph.edges(host)) {
        if (unit_of[edge.to] != none)
          builder.add(Rank(unit_of[host]), Rank(unit_of[edge.to]), edge.weight, 0);
      }
    }
    const Traffic traffic = std::move(builder).finish();
    const Placement best = (places.size() <= most_hosts_in_a_matrix ? arranged_by_matrix : arranged_at_large)(
        traffic, problem.machine, places, search, start);
    const Weight before = hosts.cost();
    for (std::size_t unit = 0; unit < units.size(); ++unit)
      hosts.destination[units[unit]] = places[best[unit].value];
    if (hosts.cost() < before) hosts.move(placement);
  }
  if (classes.size() > 1) anneal_hosts_around({}, problem, search, placement);
}

void anneal_hosts_around(const std::vector<bool>& is_fixed, const Problem& problem, const Search& search,
                         Placement& placement) {
  std::vector<bool> keeps_ranks(problem.machine.hosts().size(), false);
  for (std::size_t rank = 0; rank < is_fixed.size(); ++rank) {
    if (is_fixed[rank]) keeps_ranks[problem.machine.host_of(placement[rank])] = true;
  }
  std::vector<HostNumbers> classes = problem.machine.like_hosts();
  std::vector<const HostNumbers*> class_of_each;  // so that a class is drawn as often as it has hosts
  for (HostNumbers& like : classes) {
    std::erase_if(like, [&](std::uint32_t host) { return keeps_ranks[host]; });
    if (like.size() > 1) class_of_each.insert(class_of_each.end(), like.size(), &like);
  }
  HostGraph hosts(problem, placement);
  if (class_of_each.empty() || hosts.graph.arcs() == 0) return;

  constexpr int stages = 60;
  constexpr double cooling = 0.9;
  constexpr std::size_t trades_between_looks = 1024;  // at the clock
  const double degree = 1 + static_cast<double>(hosts.graph.arcs()) / hosts.graph.size();
  const auto count = static_cast<double>(class_of_each.size());
  const auto trades =
      static_cast<std::size_t>(std::min(20 * count * count, search.work(problem) / degree / stages / 2)) + 1;
  // So few trades would hardly come upon the one that helps.
  if (10.0 * stages * static_cast<double>(trades) < count * count) return;
  Random random(search.seed);
  HostNumbers best = hosts.destination;
  Weight cost = hosts.cost();
  Weight least = cost;
  // A few hosts can be melted and ordered anew; many only have time to mend what is out of place.
  double temperature =
      static_cast<double>(cost) / count * std::min(0.2, static_cast<double>(trades) / count / count / 20);
  for (int stage = 0; stage < stages && !search.expired(); ++stage, temperature *= cooling) {
    for (std::size_t trade = 1; trade <= trades && (trade % trades_between_looks != 0 || !search.expired());
         ++trade) {
      const HostNumbers& like =
          *class_of_each[random.below(static_cast<std::uint32_t>(class_of_each.size()))];
      const std::uint32_t a = like[random.below(static_cast<std::uint32_t>(like.size()))];
      const std::uint32_t b = like[random.below(static_cast<std::uint32_t>(like.size()))];
      const Weight rise = hosts.rise_by_swapping(a, b);
      if (rise > 0 && random.fraction() >= std::exp(-static_cast<double>(rise) / temperature)) continue;
      std::swap(hosts.destination[a], hosts.destination[b]);
      cost += rise;
    }
    if (cost >= least) continue;
    least = cost;
    best = hosts.destination;
  }
  hosts.destination = best;
  hosts.move(placement);
}

}  // namespace rankfit
