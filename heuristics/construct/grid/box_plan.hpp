#pragma once

#include <optional>
#include <vector>

#include "heuristics/construct/grid/stencil.hpp"
#include "heuristics/problem.hpp"

namespace rankfit {

/// For each level of the machine but the last, innermost first: into how many slices each axis of a box is
/// cut to make the boxes of that level.
using BoxPlan = std::vector<std::vector<std::uint32_t>>;

/// The plan with the cheapest cuts whose boxes fit their groups, if there is one. Without `steps_cost` every
/// cut is a plane; with it, a cut may have a step, and is then taken to cost that many times as much.
std::optional<BoxPlan> plan_boxes(const Problem& problem, const std::vector<Axis>& axes,
                                  std::optional<double> steps_cost);

}  // namespace rankfit
