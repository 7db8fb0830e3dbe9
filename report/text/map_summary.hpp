#pragma once

#include <string>

#include "planner/placement_files.hpp"
#include "planner/plan.hpp"

namespace rankfit {

/// The metrics before and after, what the user should know, and the verdict.
std::string summarise(const JobLayout& layout, const Plan& plan, DeviceChoice devices);

/// The summary's last line.
std::string how_to_launch(const Plan& plan, const PlacementFiles& files);

}  // namespace rankfit
