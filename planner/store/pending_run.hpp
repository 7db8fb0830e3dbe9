#pragma once

#include <chrono>
#include <memory>

#include "planner/store/run_note.hpp"

namespace rankfit {

/// The folder of a run that has not been concluded. A batch system may kill rankfit with the job, as at its
/// time limit; a later one then takes the folder over.
class PendingRun {
 public:
  /// Where the ranks of that run are to keep their records. The path is absolute.
  static std::filesystem::path parts_folder_for(const Store& store, const RunNote& note);

  static std::filesystem::path parts_folder_in(const std::filesystem::path& folder) {
    return folder / "profile.parts";
  }

  /// Throws InputError if the store cannot be written.
  static std::unique_ptr<PendingRun> begin(const Store& store, const RunNote& note);

  /// Up to `most` runs that have lost their rankfit. With a job, it looks only for those of its program, and
  /// only where that is quick to tell.
  static std::vector<std::unique_ptr<PendingRun>> take_over(const Store& store, std::size_t most,
                                                            const Identity* job = nullptr);

  PendingRun(const PendingRun&) = delete;
  PendingRun& operator=(const PendingRun&) = delete;
  ~PendingRun();

  const RunNote& note() const { return note_; }
  std::filesystem::path parts_folder() const { return parts_folder_in(folder_); }
  std::filesystem::path profile() const { return folder_ / "profile"; }

  /// For a run whose plan was made after its start.
  void update(const RunNote& note);

  /// Shows other hosts that the run goes on. Call it often; it seldom writes.
  void heartbeat();

  /// The job has been told to stop, so rankfit may be killed at any moment.
  void mark_stopped() const;

  /// From the start to that mark.
  std::optional<double> seconds_until_stopped() const;

  /// True only once. Records that were too much for one job's time must not hold up the next.
  bool is_first_attempt() const;

  void remove();

 private:
  PendingRun(std::filesystem::path folder, RunNote note)
      : folder_(std::move(folder)), note_(std::move(note)) {}

  enum class Lock { taken, held_by_another, unsupported };
  Lock lock();

  std::filesystem::path folder_;
  RunNote note_;
  int lock_ = -1;
  std::chrono::steady_clock::time_point last_heartbeat_ = std::chrono::steady_clock::now();
};

}  // namespace rankfit
