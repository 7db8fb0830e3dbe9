#pragma once

#include <optional>
#include <string>

#include "planner/evidence/measured_runs.hpp"
#include "planner/options.hpp"
#include "planner/run/planning_clock.hpp"
#include "planner/store/store.hpp"

namespace rankfit {

/// Keeps the planning of one run to its time limit.
class TimeBudget {
 public:
  explicit TimeBudget(const RunOptions& options) : options_(options) {}

  PlanningClock& clock() { return clock_; }

  /// Has the planning subprocess end at the limit if `input` is large. Only the search looks at the clock,
  /// and for such an input the other steps can take all of the time.
  void enforce(const std::optional<std::string>& input, const std::optional<Store>& store);

  /// Throws Declined if reading has taken so long that the rest could not end in time.
  void require_time_to_plan() const;

  /// `longest_run` is in seconds.
  SearchBudget for_search(const Profile& profile, double longest_run) const;

 private:
  double limit() const { return options_.plan.search.time_limit.value_or(longest_search_seconds); }
  double seconds_left() const;
  SearchBudget worth_of_search(const Profile& profile, double longest_run) const;

  const RunOptions& options_;
  PlanningClock clock_;
};

}  // namespace rankfit
