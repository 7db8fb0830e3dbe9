#include "heuristics/construct/grid/grid.hpp"

#include <algorithm>
#include <limits>
#include <numeric>

#include "heuristics/catalog.hpp"
#include "heuristics/construct/grid/box_plan.hpp"

namespace rankfit {
namespace {

struct Layout {
  BoxPlan plan;
  bool has_steps;
};

/// Carries out a plan. Where the machine is less regular than the plan, the cuts give way to the capacities.
class Tiler {
 public:
  Tiler(const Problem& problem, const std::vector<Axis>& axes, const Layout& layout)
      : machine_(problem.machine), axes_(axes), layout_(layout), placement_(problem.ranks()) {
    std::vector<Vertex> ranks(problem.ranks());
    for (Vertex v = 0; v < problem.ranks(); ++v) {
      std::uint32_t cell = 0;
      for (const Axis& axis : axes) cell = cell * axis.extent + axis.coordinates[v];
      ranks[cell] = v;
    }
    fill(ranks, machine_.levels().size() - 1, 0);
  }

  Placement placement() && { return std::move(placement_); }

 private:
  void fill(std::span<Vertex> ranks, std::size_t level, std::uint32_t group) {
    const SlotRange slots = machine_.levels()[level].slots(group);
    const auto count = static_cast<std::uint32_t>(ranks.size());
    if (level == 0 || count == 0) {
      for (std::uint32_t i = 0; i < count; ++i) placement_[ranks[i]] = Slot(slots.begin + i);
      return;
    }
    const std::vector<std::uint32_t>& slices = layout_.plan[level - 1];
    const std::uint32_t first = machine_.group_of(Slot(slots.begin), level - 1);
    const std::uint32_t planned =
        first + std::accumulate(slices.begin(), slices.end(), 1U, std::multiplies());
    cut(ranks, level - 1, 0, first,
        std::clamp(planned, machine_.group_of(Slot(slots.begin + count - 1), level - 1) + 1,
                   machine_.group_of(Slot(slots.end - 1), level - 1) + 1));
  }

  /// Slices the ranks along this axis and the later ones, for the groups from `first` to `end - 1`.
  void cut(std::span<Vertex> ranks, std::size_t level, std::size_t axis, std::uint32_t first,
           std::uint32_t end) {
    if (end - first == 1 || ranks.empty()) return fill(ranks, level, first);
    const std::uint32_t slices =
        axis + 1 == axes_.size() ? end - first : std::min(end - first, layout_.plan[level][axis]);
    if (slices == 1) return cut(ranks, level, axis + 1, first, end);
    const auto coordinate = [&](Vertex v) { return axes_[axis].coordinates[v]; };
    std::ranges::stable_sort(ranks, {}, coordinate);  // stable, so that a step is in one piece
    const std::vector<std::uint32_t>& first_slot = machine_.levels()[level].first_slot;
    for (std::uint32_t left = slices; left > 0 && !ranks.empty(); --left) {
      const std::uint32_t next = first + (end - first) / left;
      const std::size_t room = first_slot[next] - first_slot[first];
      const std::size_t room_after = first_slot[end] - first_slot[next];
      std::size_t count = ranks.size() * room / (room + room_after);
      if (!layout_.has_steps) {
        const std::uint32_t low = coordinate(ranks.front());
        const std::uint32_t layers = coordinate(ranks.back()) + 1 - low;
        count = std::ranges::lower_bound(ranks, low + layers / left, {}, coordinate) - ranks.begin();
      }
      count = std::clamp(count, ranks.size() - std::min(ranks.size(), room_after), room);
      cut(ranks.first(count), level, axis + 1, first, next);
      ranks = ranks.subspan(count);
      first = next;
    }
  }

  const Machine& machine_;
  const std::vector<Axis>& axes_;
  const Layout& layout_;
  Placement placement_;
};

bool divides_exactly(const Problem& problem, const std::vector<Axis>& axes, const BoxPlan& plan) {
  std::uint64_t cells = 1;
  for (std::size_t axis = 0; axis < axes.size(); ++axis) {
    std::uint32_t pieces = 1;
    for (const std::vector<std::uint32_t>& slices : plan) pieces *= slices[axis];
    cells *= axes[axis].extent % pieces == 0 ? axes[axis].extent / pieces : 0;
  }
  return cells == problem.machine.levels().front().slots(0).size();
}

void turn(Axis& axis, std::uint32_t steps) {
  for (std::uint32_t& coordinate : axis.coordinates) coordinate = (coordinate + steps) % axis.extent;
}

}  // namespace

Tiling tile_with_boxes(const Problem& problem, const Search& search, std::vector<Axis> axes) {
  Tiling best{{}, false};
  Weight best_cost = std::numeric_limits<Weight>::max();
  const auto improves = [&](const Layout& layout) {
    Placement placement = Tiler(problem, axes, layout).placement();
    const Weight cost = problem.cost(placement);
    if (cost >= best_cost) return false;
    best_cost = cost;
    best = {std::move(placement), divides_exactly(problem, axes, layout.plan)};
    return true;
  };

  Layout chosen{BoxPlan(problem.machine.levels().size() - 1, std::vector<std::uint32_t>(axes.size(), 1)),
                true};
  std::vector<BoxPlan> tried;
  for (const std::optional<double> steps_cost :
       {std::optional<double>(), std::optional(1.15), std::optional(1.0)}) {
    const std::optional<BoxPlan> plan = plan_boxes(problem, axes, steps_cost);
    if (!plan || std::ranges::find(tried, *plan) != tried.end() || (!tried.empty() && search.expired()))
      continue;
    if (const Layout layout{tried.emplace_back(*plan), steps_cost.has_value()}; improves(layout))
      chosen = layout;
  }
  if (tried.empty()) improves(chosen);

  // A ring can be cut anywhere, and real halos differ in size.
  const double work_per_tiling = 100.0 * problem.ranks() + 2 * static_cast<double>(problem.graph.arcs());
  const auto tries = static_cast<std::uint32_t>(search.work(problem) / work_per_tiling /
                                                static_cast<double>(axes.size()) / 100);
  for (Axis& axis : axes) {
    if (!axis.periodic || tries < axis.extent / 2) continue;
    std::uint32_t best_turn = 0;
    for (std::uint32_t turns = 1; turns < axis.extent; ++turns) {
      turn(axis, 1);
      if (!search.expired() && improves(chosen)) best_turn = turns;
    }
    turn(axis, 1 + best_turn);
  }
  return best;
}

Placement map_grid(const Problem& problem, const Search& search) {
  std::vector<Axis> axes = recognise_stencil(problem.graph);
  if (axes.empty()) return map_block(problem, search);
  return tile_with_boxes(problem, search, std::move(axes)).placement;
}

}  // namespace rankfit
