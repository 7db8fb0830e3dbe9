#include "measure/quality/assessment.hpp"

#include "core/parallel.hpp"
#include "mapper/bounds/lower_bound.hpp"
#include "mapper/methods.hpp"
#include "planner/learning.hpp"
#include "planner/plan.hpp"

namespace rankfit {

Assessment assess(const JobLayout& layout, const std::optional<ReadPlacement>& given) {
  const Traffic& traffic = layout.profile.traffic;
  const Machine& machine = given ? given->machine : layout.machine;
  const Placement& placement = given ? given->placement : layout.baseline.placement;
  const Graph graph = graph_for(traffic, machine);
  return {.metrics = evaluate(traffic, machine, placement),
          .baseline = evaluate(traffic, layout.machine, layout.baseline.placement),
          .is_baseline = !given,
          .lower_bound = methods_for(machine).lower_bound({traffic, graph, machine}, max_slots,
                                                          Search().piece(0, share_for_bound)),
          .swaps = find_best_swap(traffic, machine, placement),
          .prediction = prediction_for(layout, {machine, placement},
                                       learn_from_profile(layout, default_threads()).get())};
}

}  // namespace rankfit
