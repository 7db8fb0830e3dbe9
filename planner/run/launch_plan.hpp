#pragma once

#include <string>

#include "planner/layout/job_layout.hpp"
#include "planner/run/plan_files.hpp"

namespace rankfit {

/// The launch line and the files for one placement.
struct LaunchPlan {
  Launch launch;
  FileTexts files{};
  std::string table{};  // of the planned bindings, for a verification
};

/// Throws InputError if the launcher cannot be given this placement.
LaunchPlan plan_launch(const JobLayout& layout, const Placement& placement, const RunOptions& options,
                       const PlanFiles& files);

}  // namespace rankfit
