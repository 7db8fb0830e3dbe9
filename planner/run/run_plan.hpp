#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "planner/run/job_reader.hpp"
#include "planner/run/launch_plan.hpp"
#include "planner/run/placement_choice.hpp"
#include "planner/store/run_note.hpp"

namespace rankfit {

/// What `run` knows of itself before it plans.
struct RunContext {
  std::int64_t start_ns = 0;
  int standard_input = -1;  // a descriptor of the job's
  bool is_dry = false;
  std::optional<std::string> failure{};  // that rules a placement out; the job is still looked up
  /// Lets the caller enter this job's unfinished runs before the store is asked about it.
  std::function<void(const Store& store, const Identity& job)> before_lookup{};
  PlanViewer show{};
  PreloadCheck check_preload = [](const Command& /*launch*/) {};
};

/// A plan that is made only once the ranks have said where they are.
struct DeferredPlan {
  std::optional<std::string> profile;  // from the store
  bool is_forced = false;              // by the user, who answers for its safety
  std::string program{};               // that was recorded, where a script may start several
  double seconds_spent = 0;            // of the time limit
};

/// How `run` starts a job.
struct RunPlan {
  /// The job runs as typed, or with no more than its binding mended, for this reason.
  void decline(const std::string& reason);

  LaunchPlan start;
  std::optional<DeferredPlan> deferred;
  RunNote note;
  bool is_declined = false;    // it runs as typed, and not just to be recorded or timed
  bool may_lack_mpi = false;   // and so nothing is said of it unless it turns out to have MPI
  bool has_searched = false;   // already, on the slots that it expects
  std::string binding_remark;  // on a broken one, mended or not; it is known before the job starts
  std::vector<std::string> remarks;
  std::vector<std::string> lost_if_declined;
  std::string store;        // the folder that keeps the history
  std::string store_fault;  // or why there is none
};

/// Looks the job up, and maps it onto today's hosts if that pays. It writes none of the launch's files.
RunPlan plan_run(const RunOptions& options, const PlanFiles& files, const RunContext& context);

/// Makes a deferred plan, while its job is starting. `await_processes` returns when the ranks are in
/// MPI_Init.
RunPlan complete_plan(const RunOptions& options, RunPlan plan, const RunContext& context,
                      const std::function<std::string()>& await_processes);

/// "running the command as typed: REASON", with the options that it thereby goes without.
std::string as_typed_remark(std::span<const std::string> lost, std::string_view reason);

}  // namespace rankfit
