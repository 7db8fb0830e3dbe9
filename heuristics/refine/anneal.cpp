#include "heuristics/refine/anneal.hpp"

#include <algorithm>
#include <numeric>

#include "heuristics/catalog.hpp"
#include "heuristics/construct/multilevel.hpp"
#include "heuristics/refine/partition.hpp"

namespace rankfit {
namespace {

/// Of a level's work, for dividing its changed groups afresh.
constexpr double rebuilding_share = 0.1;

/// For each level but the last, what the edges between its groups add to the cost.
std::vector<double> costs_by_level(const Problem& problem, const Placement& placement) {
  const std::vector<Level>& levels = problem.machine.levels();
  std::vector<double> meeting_at(levels.size(), 0);
  for (Vertex v = 0; v < problem.ranks(); ++v) {
    for (const Edge& edge : problem.graph.edges(v)) {
      if (edge.to > v)
        meeting_at[problem.machine.common_level(placement[v], placement[edge.to])] +=
            static_cast<double>(edge.weight);
    }
  }
  std::vector<double> costs(levels.size() - 1, 0);
  double cut = 0;
  for (std::size_t level = costs.size(); level-- > 0;) {
    cut += meeting_at[level + 1];
    costs[level] +=
        cut * std::max(0.0, static_cast<double>(levels[level + 1].distance) - levels[level].distance);
    // A level that divides nothing is annealed with the one above; one of single slots has no choices.
    if (level > 0 && levels[level].groups() == levels[level - 1].groups())
      std::swap(costs[level - 1], costs[level]);
    if (levels[level].groups() == problem.machine.slots()) costs[level] = 0;
  }
  return costs;
}

Partition partition_at(const Problem& problem, std::size_t level, const Placement& placement) {
  const Level& tier = problem.machine.levels()[level];
  Partition partition{
      problem.graph, problem.machine, level, {}, {}, std::vector<std::vector<Vertex>>(tier.groups())};
  for (std::uint32_t group = 0; group < tier.groups(); ++group)
    partition.capacities.push_back(tier.slots(group).size());
  for (Vertex v = 0; v < problem.ranks(); ++v) {
    partition.members[partition.group_of.emplace_back(problem.machine.group_of(placement[v], level))]
        .push_back(v);
  }
  return partition;
}

/// Ranks that have stayed keep their slots, and newcomers take the free ones.
void assign_slots(const Partition& partition, Placement& placement) {
  for (std::uint32_t group = 0; group < partition.members.size(); ++group) {
    if (partition.members[group].empty()) continue;
    const SlotRange slots = partition.machine.levels()[partition.level].slots(group);
    const auto is_here = [&](Vertex v) {
      return partition.machine.group_of(placement[v], partition.level) == group;
    };
    std::vector<bool> taken(slots.size(), false);
    for (const Vertex v : partition.members[group]) {
      if (is_here(v)) taken[placement[v].value - slots.begin] = true;
    }
    std::uint32_t free = 0;
    for (const Vertex v : partition.members[group]) {
      if (is_here(v)) continue;
      while (taken[free]) ++free;
      placement[v] = Slot(slots.begin + free++);
    }
  }
}

}  // namespace

std::size_t costliest_level(const Problem& problem, const Placement& placement) {
  const std::vector<double> costs = costs_by_level(problem, placement);
  return std::ranges::max_element(costs) - costs.begin();
}

void anneal_from(std::size_t top, const Problem& problem, const Search& search, Placement& placement) {
  std::vector<double> costs = costs_by_level(problem, placement);
  costs.resize(std::min(costs.size(), top + 1));
  const double total = std::accumulate(costs.begin(), costs.end(), 0.0);
  Weight best_cost = problem.cost(placement);
  Placement current = placement;

  for (std::size_t level = costs.size(); level-- > 0 && !search.expired();) {
    if (costs[level] == 0) continue;
    const double work = search.work(problem) * costs[level] / total;
    Partition partition = partition_at(problem, level, current);
    const Weight gain = improve_partition(partition, work * (1 - rebuilding_share), search.piece(level));

    if (gain == 0) continue;
    assign_slots(partition, current);
    if (level > 0) {
      resect_groups(problem, search.piece(costs.size() + level), level,
                    attempts_within(problem, work * rebuilding_share), bisect_by_contraction, current);
    }
    if (const Weight cost = problem.cost(current); cost < best_cost) {
      best_cost = cost;
      placement = current;
    }
  }
}

/// A stage scrambles the levels below it, which later stages may not make good. So a second run leaves alone
/// the levels above the one that costs most.
void refine_by_annealing(const Problem& problem, const Search& search, Placement& placement) {
  anneal_from(problem.machine.levels().size(), problem, search.piece(0, 0.5), placement);
  anneal_from(costliest_level(problem, placement), problem, search.piece(1, 0.5), placement);
}

}  // namespace rankfit
