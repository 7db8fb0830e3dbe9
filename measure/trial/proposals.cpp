#include "measure/trial/proposals.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "planner/learning.hpp"

namespace rankfit {
namespace {

/// Placements that differ only in which of like hosts and cores they use would take the same time.
bool are_alike(const Metrics& a, const PredictedTime* time_a, const Metrics& b, const PredictedTime* time_b) {
  const auto is_close = [](auto x, auto y) {
    return static_cast<double>(std::max(x, y)) <= 1.03 * static_cast<double>(std::min(x, y));
  };
  return is_close(a.cost, b.cost) && is_close(a.off_node_bytes, b.off_node_bytes) &&
         (time_a == nullptr || (is_close(time_a->communication(), time_b->communication()) &&
                                is_close(time_a->node_seconds(), time_b->node_seconds())));
}

bool are_alike(const Plan& a, const Plan& b) {
  return are_alike(a.mapping.metrics, a.prediction ? &a.prediction->after : nullptr, b.mapping.metrics,
                   b.prediction ? &b.prediction->after : nullptr);
}

}  // namespace

bool Proposal::is_like_default() const {
  return are_alike(plan.mapping.metrics, plan.prediction ? &plan.prediction->after : nullptr,
                   plan.mapping.baseline_metrics, plan.prediction ? &plan.prediction->before : nullptr);
}

std::vector<Proposal> propose(const JobLayout& layout, const PlanOptions& options, std::uint32_t count) {
  const std::vector<Objective> objectives = objectives_of(layout.machine);
  const Objective own = options.search.objective.value_or(objectives.front());
  const Objective other = own == objectives.front() ? objectives.back() : objectives.front();
  std::vector<Proposal> chosen;
  for (std::uint32_t turn = 0; turn <= count && chosen.size() < count; ++turn) {
    PlanOptions varied = options;
    varied.search.objective = turn == 1 ? other : own;
    const bool has_own_seed = turn > 0 && varied.search.objective == own;
    if (has_own_seed) varied.search.seed += turn;
    Proposal next{fmt::format("{}{}", varied.search.objective == Objective::time ? "by-time" : "by-distance",
                              has_own_seed ? fmt::format("-seed{}", varied.search.seed) : ""),
                  make_plan(layout, varied)};
    if (!next.plan.prediction)
      next.plan.prediction = prediction_for(layout, {layout.machine, next.plan.mapping.placement},
                                            learn_from_profile(layout, options.search.threads).get());
    if (chosen.empty() ||
        (!next.is_like_default() && std::ranges::none_of(chosen, [&](const Proposal& earlier) {
          return are_alike(next.plan, earlier.plan);
        })))
      chosen.push_back(std::move(next));
  }
  if (chosen.size() > 1 && chosen.front().is_like_default()) chosen.erase(chosen.begin());
  return chosen;
}

}  // namespace rankfit
