#pragma once

#include <span>
#include <string>
#include <vector>

#include "planner/run/launch_plan.hpp"

namespace rankfit {

struct Verification {
  bool all_as_planned;
  std::vector<std::string> lines;  // for the user
};

/// The ranks leave their reports in the folder, under the numbers that MPI gives them, as it starts and ends.
Verification compare_reports(const std::string& folder, std::span<const PlannedSlot> plan);

}  // namespace rankfit
