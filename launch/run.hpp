#pragma once

#include <chrono>
#include <functional>
#include <optional>
#include <string>

#include "planner/run/run_plan.hpp"

namespace rankfit {

// 'rankfit run' around the planner: nothing that goes wrong in either may cost the user the job.

struct RunMode {
  bool is_dry = false;
  bool is_strict = false;  // a job that would run as typed is an error
  bool watches = true;
  bool verifies = false;
  std::optional<double> time_limit{};  // of the search
  /// When rankfit began, since its own time counts against the gain.
  std::chrono::steady_clock::time_point began = std::chrono::steady_clock::now();
};

/// A launch with our libraries, and the folder in which its ranks talk to the planner or leave their reports.
struct PreloadedLaunch {
  Launch launch;
  std::string folder;  // empty if they need none
};

struct PreparedRun {
  /// A job that was only to be recorded is then declined.
  void go_unwatched(const std::string& reason);

  RunPlan plan;
  std::optional<PreloadedLaunch> watched;
  PreloadedLaunch unwatched;
};

/// The two steps of planning. Each runs in a process of its own.
struct RunPlanning {
  std::function<RunPlan(RunContext)> begin;
  /// For a plan that was deferred.
  std::function<RunPlan(RunPlan, const std::function<std::string()>& await_processes)> complete;
};

/// If the planner crashes or hangs, it is asked again with the failure in its context, so that the job is
/// still watched and the store learns what the attempt has cost.
PreparedRun prepare_run(const RunPlanning& planning, const PlanFiles& files, const RunMode& mode);

/// Starts the job, and ends as it does. It throws only before the job has started.
[[noreturn]] void carry_out(PreparedRun run, const RunPlanning& planning, PlanFiles& files,
                            const Command& typed, const RunMode& mode);

/// For `RunContext`.
void check_renumbering_preload(const Command& launch);

/// The line that a dry run prints. Kept files hold the private values too, so that it can be used as it is.
std::string dry_run_line(const Launch& launch, PlanFiles& files);

}  // namespace rankfit
