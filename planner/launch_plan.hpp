#pragma once

#include "planner/job_reader.hpp"
#include "planner/plan_files.hpp"

namespace rankfit {

/// The launch line and the files for one placement.
struct StartPlan {
  Launch launch;
  FileTexts files{};
  std::string table{};  // of the planned bindings, for a verification
};

StartPlan plan_start(const MapTask& task, const Placement& placement, const RunOptions& options,
                     const PlanFiles& files);

}  // namespace rankfit
