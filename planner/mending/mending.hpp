#pragma once

#include <cstdint>
#include <span>
#include <string>

#include "emitters/job.hpp"
#include "planner/run/launch_plan.hpp"

namespace rankfit {

/// The job's line as typed, with a wrapper that gives the ranks' threads CPUs of their own.
struct Mending {
  LaunchPlan start;
  std::string change;  // for the user, with the launcher's own options for it
};

/// Asks the launcher where it puts the ranks today, and their hosts which CPUs the job may use. `threads` are
/// the busy ones of each rank, or one number for all. Throws the reason if there is nothing to mend, or if it
/// might take another's CPUs.
Mending plan_mending(const StartingJob& job, std::span<const std::uint32_t> threads, const PlanFiles& files);

/// What the user can do where that fails.
std::string remedy_for_crowding(const StartingJob& job, std::span<const std::uint32_t> threads);

}  // namespace rankfit
