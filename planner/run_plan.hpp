#pragma once

#include "planner/launch_plan.hpp"
#include "planner/store/run_note.hpp"

namespace rankfit {

/// What `run` knows of itself before it plans.
struct RunContext {
  std::int64_t start_ns;
  int standard_input;  // a descriptor of the job's
  bool is_dry;
  bool watches;
  std::optional<std::string> failure{};  // of an earlier attempt to plan; the job then runs as typed
};

/// How `run` starts a job.
struct RunPlan {
  StartPlan start;
  RunNote note;
  bool is_declined = false;   // it runs as typed, and not just to be recorded or timed
  bool may_lack_mpi = false;  // and so nothing is said of it unless it turns out to have MPI
  std::vector<std::string> remarks;
  std::string store;              // the folder that keeps the history
  std::optional<Launch> watched;  // the launch with the profiler

  /// A job that was only to be recorded is then declined.
  void go_unwatched(const RunOptions& options, const std::string& reason);

  /// For the way from one process to another.
  std::string serialised() const;
  static RunPlan deserialised(const std::string& bytes);
};

/// Looks the job up, and maps it onto today's hosts if that pays. It writes none of the launch's files.
RunPlan plan_run(const RunOptions& options, const PlanFiles& files, const RunContext& context);

/// "running the command as typed: REASON", with the options that it thereby goes without.
std::string as_typed_remark(const RunOptions& options, std::string_view reason);

}  // namespace rankfit
