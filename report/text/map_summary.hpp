#pragma once

#include <string>

#include "planner/plan.hpp"

namespace rankfit {

/// The metrics before and after, what the user should know, and the verdict.
std::string summarise(const MapTask& task, const Mapping& mapping, const MapTask::Judgement& judgement,
                      const std::vector<std::string>& more_notes);

/// The summary's last line.
std::string how_to_launch(const MapTask& task, const Verdict& verdict, const LaunchRequest& plan);

}  // namespace rankfit
