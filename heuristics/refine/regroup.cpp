#include <algorithm>
#include <map>

#include "heuristics/catalog.hpp"
#include "heuristics/refine/partition.hpp"

namespace rankfit {
namespace {

/// Only groups of one size can take each other's place.
std::uint32_t commonest_size(const Level& level) {
  std::map<std::uint32_t, std::uint32_t> counts;
  for (std::uint32_t group = 0; group < level.groups(); ++group) ++counts[level.slots(group).size()];
  return std::max_element(counts.begin(), counts.end(),
                          [](const auto& a, const auto& b) { return a.second < b.second; })
      ->first;
}

/// Shares out the groups of `level`, each with its ranks, among the groups of the next.
Placement regrouped(const Problem& problem, std::size_t level, const Placement& placement,
                    const Search& search) {
  const Machine& machine = problem.machine;
  const Level& tier = machine.levels()[level];
  std::vector<Vertex> unit_of;
  std::vector<bool> is_used(tier.groups(), false);
  for (const Slot slot : placement) is_used[unit_of.emplace_back(machine.group_of(slot, level))] = true;
  const Graph graph = problem.graph.contracted(unit_of, tier.groups());

  const std::uint32_t parents = machine.levels()[level + 1].groups();
  Partition partition{graph,     machine,
                      level + 1, std::vector<std::uint32_t>(parents, 0),
                      {},        std::vector<std::vector<Vertex>>(parents)};
  std::vector<std::vector<std::uint32_t>> places(parents);
  const std::uint32_t size = commonest_size(tier);
  for (Vertex unit = 0; unit < tier.groups(); ++unit) {
    const std::uint32_t parent =
        partition.group_of.emplace_back(machine.group_of(Slot(tier.first_slot[unit]), level + 1));
    if (tier.slots(unit).size() != size) continue;
    places[parent].push_back(unit);
    ++partition.capacities[parent];
    if (is_used[unit]) partition.members[parent].push_back(unit);
  }
  if (improve_partition(partition, search.work(problem), search) == 0) return placement;

  std::vector<std::uint32_t> first_slot = tier.first_slot;
  for (std::uint32_t parent = 0; parent < parents; ++parent) {
    for (std::size_t i = 0; i < partition.members[parent].size(); ++i)
      first_slot[partition.members[parent][i]] = tier.first_slot[places[parent][i]];
  }
  Placement result = placement;
  for (Vertex v = 0; v < problem.ranks(); ++v)
    result[v].value += first_slot[unit_of[v]] - tier.first_slot[unit_of[v]];
  return result;
}

}  // namespace

void refine_by_moving_groups(const Problem& problem, const Search& search, Placement& placement) {
  const std::size_t levels = problem.machine.levels().size();
  for (std::size_t level = 0; level + 2 < levels && !search.expired(); ++level) {
    Placement result =
        regrouped(problem, level, placement, search.piece(level, 1 / static_cast<double>(levels - 2)));
    if (result != placement && problem.cost(result) < problem.cost(placement)) placement = std::move(result);
  }
}

}  // namespace rankfit
