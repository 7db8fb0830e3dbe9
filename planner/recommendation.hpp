#pragma once

#include <optional>
#include <string>

#include "planner/plan.hpp"

namespace rankfit {

/// What to do about the placement of a recorded job.
struct Recommendation {
  /// The job is to be started by 'rankfit run', and else with a file from 'rankfit map'.
  bool is_for_run() const { return layout.is_for_run(); }

  JobLayout layout;
  Plan plan;
  std::optional<std::string> run_obstacle;  // if 'run' knows the launcher, but would start the job as typed
};

/// Plans under the rules of the command that the user is then to give.
Recommendation recommend(const Profile& profile, const std::string& input, const PlanOptions& options);

/// The speed-up that 'rankfit run' is predicted to give a profile's job on its own hosts, after a short
/// search; the most that it could be, if there is only a range. Nothing if it cannot be told.
std::optional<double> predicted_speedup_of(const std::string& profile_path);

}  // namespace rankfit
