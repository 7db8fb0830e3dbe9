#include "heuristics/construct/grid/box_plan.hpp"

#include <algorithm>
#include <limits>
#include <map>

namespace rankfit {
namespace {

/// A number for each axis.
using Counts = std::vector<std::uint32_t>;

std::uint64_t divided_up(std::uint64_t whole, std::uint64_t parts) { return (whole + parts - 1) / parts; }

class BoxPlanner {
 public:
  BoxPlanner(const Problem& problem, const std::vector<Axis>& axes, std::optional<double> steps_cost)
      : ranks_(problem.ranks()), machine_(problem.machine), axes_(axes), steps_cost_(steps_cost) {}

  std::optional<BoxPlan> best_plan() {
    BoxPlan plan(machine_.levels().size() - 1);
    Counts pieces(axes_.size(), 1);
    for (std::size_t level = plan.size(); level-- > 0;) {
      plan[level] = best_choice(level, pieces).slices;
      if (plan[level].empty()) return std::nullopt;
      std::ranges::transform(pieces, plan[level], pieces.begin(), std::multiplies());
    }
    return plan;
  }

 private:
  struct Choice {
    double cost = std::numeric_limits<double>::infinity();  // of this level's cuts and all below
    Counts slices;
  };

  /// The ranks in the largest box, when each axis is in that many pieces.
  std::uint64_t box_size(const Counts& pieces) const {
    std::uint64_t boxes = 1;
    std::uint64_t cells = 1;
    for (std::size_t i = 0; i < axes_.size(); ++i) {
      boxes *= pieces[i];
      cells *= divided_up(axes_[i].extent, pieces[i]);
    }
    return steps_cost_ ? divided_up(ranks_, boxes) : cells;
  }

  double cut_cost(std::size_t level, const Counts& pieces) const {
    double cut = 0;
    for (std::size_t i = 0; i < axes_.size(); ++i) {
      const Axis& axis = axes_[i];
      if (pieces[i] == 1) continue;
      const double planes = pieces[i] - (axis.periodic ? 0 : 1);
      cut +=
          planes * axis.weight / axis.extent * (axis.extent % pieces[i] == 0 ? 1 : steps_cost_.value_or(1));
    }
    const std::vector<Level>& levels = machine_.levels();
    return cut * std::max(1e-9, static_cast<double>(levels[level + 1].distance) - levels[level].distance);
  }

  /// `pieces` is what the levels above have made of each axis.
  const Choice& best_choice(std::size_t level, const Counts& pieces) {
    const auto [entry, is_new] = choices_.try_emplace({level, pieces});
    if (!is_new) return entry->second;
    const std::uint32_t children =
        machine_.group_of(Slot(machine_.levels()[level + 1].first_slot[1] - 1), level) + 1;
    const std::uint64_t needed = divided_up(box_size(pieces), machine_.levels()[level].slots(0).size());
    Counts slices(axes_.size(), 1);
    // Spare groups allow boxes of a better shape, but more than twice as many never pay.
    for (std::uint64_t boxes = needed; boxes <= std::min<std::uint64_t>(children, 2 * needed); ++boxes)
      try_factors(level, pieces, slices, 0, static_cast<std::uint32_t>(boxes), entry->second);
    return entry->second;
  }

  void try_factors(std::size_t level, const Counts& pieces, Counts& slices, std::size_t axis,
                   std::uint32_t boxes, Choice& best) {
    if (tries_left_ == 0) return;
    --tries_left_;
    if (axis == axes_.size()) return try_slices(level, pieces, slices, best);
    const std::uint32_t most = std::min(boxes, axes_[axis].extent / pieces[axis]);
    for (std::uint32_t count = most; count >= (axis + 1 == axes_.size() ? boxes : 1); --count) {
      if (boxes % count != 0) continue;
      slices[axis] = count;
      try_factors(level, pieces, slices, axis + 1, boxes / count, best);
    }
  }

  void try_slices(std::size_t level, Counts pieces, const Counts& slices, Choice& best) {
    std::ranges::transform(pieces, slices, pieces.begin(), std::multiplies());
    if (box_size(pieces) > machine_.levels()[level].slots(0).size()) return;
    double cost = cut_cost(level, pieces);
    if (level > 0 && cost < best.cost) cost += best_choice(level - 1, pieces).cost;
    if (cost < best.cost) best = {cost, slices};
  }

  std::uint32_t ranks_;
  const Machine& machine_;
  const std::vector<Axis>& axes_;
  std::optional<double> steps_cost_;
  std::map<std::pair<std::size_t, Counts>, Choice> choices_;
  std::size_t tries_left_ = 300'000;  // a butterfly is a grid with very many axes
};

}  // namespace

std::optional<BoxPlan> plan_boxes(const Problem& problem, const std::vector<Axis>& axes,
                                  std::optional<double> steps_cost) {
  return BoxPlanner(problem, axes, steps_cost).best_plan();
}

}  // namespace rankfit
