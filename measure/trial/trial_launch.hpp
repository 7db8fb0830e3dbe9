#pragma once

#include <chrono>
#include <optional>
#include <string>

#include "measure/trial/timed_run.hpp"
#include "planner/layout/job_layout.hpp"
#include "planner/options.hpp"
#include "planner/run/launch_plan.hpp"

// A trial starts its job by the way that 'rankfit run' would take.
namespace rankfit {

using TrialDeadline = std::optional<std::chrono::steady_clock::time_point>;

/// A signal has asked us to stop before any run was timed.
struct TrialInterrupted : std::exception {
  explicit TrialInterrupted(int number) : signal(number) {}
  int signal;
};

/// If a store has the job's profile, that becomes the options' input. A job that is to be renumbered is
/// started once, and ended in MPI_Init, for its slots. Throws InputError if it cannot be placed.
JobLayout trial_layout(RunOptions& options, const Stopwatch& stopwatch, TrialDeadline deadline);

/// A run whose ranks do not get the plan's placement has failed.
TimedRun time_launch(const LaunchPlan& plan, const JobLayout& layout, const RunOptions& options,
                     const Stopwatch& stopwatch, const std::string& log, TrialDeadline deadline);

}  // namespace rankfit
