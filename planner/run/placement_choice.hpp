#pragma once

#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "planner/evidence/measured_runs.hpp"
#include "planner/plan.hpp"

namespace rankfit {

/// Where the ranks of a job that starts now are to run.
struct PlacementChoice {
  std::optional<Placement> placement;  // none to keep the default
  std::string reason;
  std::optional<double> predicted_speedup{};  // 1 if there is no gain
  std::vector<std::string> notes{};
  bool was_shown = false;
  bool was_searched = false;  // and not taken from the store or a trial
};

/// Is given the plan of a fresh search, with its lower bound.
using PlanViewer = std::function<void(const JobLayout& layout, const Plan& plan)>;

/// What a search has to go on, beside the layout.
struct SearchContext {
  std::optional<std::string> input;  // the file that was read
  std::optional<PlanCache> cache;
  SearchBudget budget;
  PlanViewer show{};
  LaterRuns later_runs{};
  bool has_searched = false;  // in this run, so that a result from the store is not an earlier run's
};

/// The file of a trial's result, if there is one. Whoever says how to map has not asked for that.
std::optional<std::string> trial_to_follow(const RunOptions& options,
                                           const std::optional<std::string>& input);

/// By a trial's result, by an earlier search, or else by a new one.
PlacementChoice choose_placement(const JobLayout& layout, const RunOptions& options,
                                 const SearchContext& context);

}  // namespace rankfit
