#pragma once

#include <functional>

#include "launch/job_process.hpp"
#include "launch/profiling/preload.hpp"
#include "planner/store/pending_run.hpp"

namespace rankfit {

/// The profiler, whose ranks leave their records in the store. Throws InputError if they cannot be told
/// where.
Preload watching_preload(const Store& store, const RunNote& note);

/// One run under the profiler, from just before its start until it is in the store's history.
class Watch {
 public:
  /// `typed` is the user's launch line. Throws InputError if the store cannot be written.
  Watch(Store store, const RunNote& note, const Command& typed);

  /// `meanwhile` is called now and then, and whenever a child process ends.
  ExitStatus run(const Launch& launch, const std::function<void()>& meanwhile);

  /// For a plan that was made while the ranks waited so long, which is rankfit's own time.
  void update(const RunNote& note, double seconds);

  /// For a job that is not started after all.
  void withdraw() { pending_->remove(); }

  /// Returns the lines for the user; none if the job turned out to have no MPI. Nothing that goes wrong here
  /// reaches the caller. `began` is when rankfit did.
  std::vector<std::string> conclude(const ExitStatus& ended, std::chrono::steady_clock::time_point began,
                                    const std::vector<std::string>& if_it_had_mpi) noexcept;

 private:
  Store store_;
  std::unique_ptr<PendingRun> pending_;
  std::chrono::duration<double> launch_time_{};
  std::chrono::duration<double> planning_time_{};
};

/// Enters up to `most` runs whose rankfit was killed, as `PendingRun::take_over` finds them.
void conclude_abandoned_runs(const Store& store, std::size_t most, const Identity* job = nullptr);

}  // namespace rankfit
