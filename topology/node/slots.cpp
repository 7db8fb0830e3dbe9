#include "topology/node/slots.hpp"

#include <algorithm>
#include <utility>

namespace rankfit {
namespace {

std::vector<std::uint32_t> cut_into_slots(const Node& node, std::uint32_t cores_per_rank,
                                          std::uint32_t ranks) {
  std::vector<std::uint32_t> first_cores;
  for (const NodeLevel& level : node.levels) {
    first_cores.clear();
    for (std::uint32_t core = 0; core + cores_per_rank <= node.core_count(); ++core) {
      if (level.group_of_core[core] != level.group_of_core[core + cores_per_rank - 1]) continue;
      first_cores.push_back(core);
      core += cores_per_rank - 1;
    }
    if (first_cores.size() >= std::min(ranks, node.core_count() / cores_per_rank)) break;
  }
  return first_cores;
}

}  // namespace

std::vector<std::uint32_t> spread_slots(const Node& node, std::uint32_t cores_per_rank, std::uint32_t ranks) {
  std::vector<std::uint32_t> order = cut_into_slots(node, cores_per_rank, ranks);
  std::vector<std::uint32_t> turn(node.core_count());
  // From the inside out, the groups of a level take turns within their parent.
  for (std::size_t level = 0; level + 1 < node.levels.size(); ++level) {
    const std::vector<std::uint32_t>& group = node.levels[level].group_of_core;
    const std::vector<std::uint32_t>& parent = node.levels[level + 1].group_of_core;
    for (std::size_t i = 0; i < order.size(); ++i)
      turn[order[i]] = i > 0 && group[order[i]] == group[order[i - 1]] ? turn[order[i - 1]] + 1 : 0;
    std::ranges::stable_sort(order, {},
                             [&](std::uint32_t core) { return std::pair(parent[core], turn[core]); });
  }
  std::ranges::stable_sort(order, {}, [&](std::uint32_t core) {
    return node.cores[core + cores_per_rank - 1].is_efficiency_core;
  });
  return order;
}

}  // namespace rankfit
