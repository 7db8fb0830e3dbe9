#pragma once

#include "planner/store/store.hpp"

namespace rankfit {

/// What rankfit did with a job.
enum class Action { recorded, mapped, as_typed };

std::string_view name_of(Action action);

/// One run, for the history.
struct LoggedRun {
  std::string id;
  std::int64_t start_ns = 0;  // since 1970
  std::string user;
  std::string batch_job;
  std::string program;
  std::string profile;                // that it left or was known by; empty if there is none
  std::string job;                    // the same for the runs of one recording
  std::vector<std::string> campaign;  // the recordings that it was a variant of
  std::uint32_t ranks = 0;
  std::uint32_t nodes = 0;
  Action action = Action::as_typed;
  std::string reason;
  std::string result;              // what came to light afterwards
  std::optional<int> exit_status;  // none if rankfit was killed with the job
  double seconds = 0;              // with rankfit's own
  double own_seconds = 0;
  std::optional<double> communication_share;
  std::optional<double> predicted_speedup;  // 1 where rankfit looked, and found no gain
  std::optional<double> typed_seconds;      // that a mapped run would have taken, by the runs as typed
  std::uint32_t typed_runs = 0;

  double node_hours() const { return nodes * seconds / 3600; }
  std::optional<double> measured_speedup() const;
  double saved_node_hours() const { return typed_seconds ? nodes * (*typed_seconds - seconds) / 3600 : 0; }
};

/// Older runs are gathered into a few files, and the oldest of those go.
void log_run(const Store& store, const LoggedRun& run);

struct RunLog {
  std::vector<LoggedRun> runs;  // oldest first
  std::vector<std::string> unreadable;
};

RunLog read_run_log(const Store& store);

}  // namespace rankfit
