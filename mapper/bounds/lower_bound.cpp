#include "mapper/bounds/lower_bound.hpp"

#include <algorithm>
#include <numeric>

#include "core/parallel.hpp"
#include "mapper/bounds/cut_bound.hpp"
#include "mapper/bounds/grid_bound.hpp"

namespace rankfit {
namespace {

/// In a larger one, flows take long and prove less than its shape.
constexpr std::uint32_t largest_grid_for_flows = 4096;

/// The most ranks in a group of the level.
std::uint32_t capacity_of(const Machine& machine, std::size_t level, std::uint32_t ranks_per_host) {
  const Level& tier = machine.levels()[level];
  std::uint64_t most = 0;
  for (std::uint32_t group = 0; group < tier.groups(); ++group) {
    const SlotRange slots = tier.slots(group);
    const std::uint64_t hosts = machine.host_of(Slot(slots.end - 1)) - machine.host_of(Slot(slots.begin)) + 1;
    most = std::max(most, std::min<std::uint64_t>(slots.size(), hosts * ranks_per_host));
  }
  return static_cast<std::uint32_t>(most);
}

/// Full groups keep the most pairs of an all-to-all together.
WideCount all_to_all_across(const Traffic& traffic, WideCount capacity) {
  WideCount bytes = 0;
  for (const AllToAll& all_to_all : traffic.all_to_alls) {
    const WideCount size = all_to_all.members.size();
    const WideCount rest = size % capacity;
    bytes += (size * size - (size - rest) * capacity - rest * rest) * all_to_all.per_pair.bytes;
  }
  return bytes;
}

}  // namespace

/// J is a sum over the levels: the bytes that leave their groups, times the step to the next distance.
WideCount bound_on_tree(const Problem& problem, std::uint32_t ranks_per_host, const Search& search) {
  const Traffic& traffic = problem.traffic;
  const std::vector<Level>& levels = problem.machine.levels();
  // The problem's graph has only a sample of a large all-to-all, so all-to-alls are counted apart.
  std::optional<Graph> of_flows;
  if (!traffic.all_to_alls.empty()) of_flows = graph_for({traffic.ranks, traffic.flows, {}}, problem.machine);
  const Graph& graph = of_flows ? *of_flows : problem.graph;

  std::vector<std::uint32_t> distances;  // lowered until they grow outwards
  distances.reserve(levels.size());
  for (const Level& level : levels) distances.push_back(level.distance);
  for (std::size_t level = levels.size() - 1; level-- > 0;)
    distances[level] = std::min(distances[level], distances[level + 1]);

  const GridBound grid(graph, search.expired() ? std::vector<Axis>() : recognise_stencil(graph, 1));
  std::vector<WideCount> parts(levels.size(), 0);
  parallel_for(levels.size() - 1, [&](std::size_t level) {
    const std::uint32_t step = distances[level + 1] - distances[level];
    if (step == 0) return;
    const std::uint32_t capacity = capacity_of(problem.machine, level, ranks_per_host);
    const double work = search.work(problem) * step / distances.back();
    const Weight by_degrees = cut_bound_by_degrees(graph, capacity);
    Weight cut = std::max(by_degrees, grid.cut(capacity));
    if (cut == by_degrees || graph.size() <= largest_grid_for_flows)
      cut = std::max(cut, cut_bound_by_flows(graph, capacity, work, search));
    if (graph.shift() > 0)
      cut = std::max<Weight>(0, cut - static_cast<Weight>(traffic.flows.size()));  // some were rounded up
    parts[level] =
        ((static_cast<WideCount>(cut) << graph.shift()) + all_to_all_across(traffic, capacity)) * step;
  });
  WideCount bytes = all_to_all_across(traffic, 1);
  for (const Flow& flow : traffic.flows) bytes += flow.from == flow.to ? 0 : flow.volume.bytes;
  return std::accumulate(parts.begin(), parts.end(), bytes * distances.front());
}

}  // namespace rankfit
