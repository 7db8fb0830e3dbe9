#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <vector>

// The measured runs of one job, with like traffic, and what follows from them. Lists of runs are oldest
// first.
namespace rankfit {

struct MeasuredRun {
  std::string id;
  bool was_mapped = false;
  bool was_planned = false;  // rankfit looked for a placement, whatever came of that
  bool has_failed = false;
  bool is_variant = false;  // its arguments or inputs were not quite those of the recording
  std::uint32_t nodes = 0;
  std::uint64_t hardware = 0;    // a fingerprint of the number and the kinds of the nodes, and of the threads
  double volume = 0;             // of the traffic, as a measure of the work
  double mpi_seconds = 0;        // from MPI_Init to MPI_Finalize
  double computing_seconds = 0;  // of those, outside MPI
  double launch_seconds = 0;     // of the launch line
  double own_seconds = 0;        // of rankfit, before and after that

  bool was_declined_unasked = false;  // by a plan on the recorded slots
  std::uint64_t binding = 0;  // a fingerprint of the line's options and the variables for it; 0 if unknown
  bool was_mended = false;    // its binding; `was_mapped` is about the order of the ranks alone
  /// The busy threads of each rank, or one number for all, if they took turns beside idle CPUs.
  std::vector<std::uint32_t> crowded_threads{};

  double seconds() const { return launch_seconds + own_seconds; }
  bool is_bound_like(const MeasuredRun& other) const {
    return binding == other.binding || binding == 0 || other.binding == 0;
  }
};

/// A mapped run, beside the runs as typed on like nodes.
struct Saving {
  double typed_seconds;  // that the launch line takes for the same work
  std::uint32_t typed_runs;
};

/// Where the lengths differ, the time as typed is a range, of which the end nearest to the mapped run counts.
/// Nothing without a run to compare with.
std::optional<Saving> saving_of(const MeasuredRun& mapped, std::span<const MeasuredRun> runs);

/// Whether the run took much longer than each run as typed on like nodes, whatever their work. A program that
/// sizes its work by the speeds that it meets can lose by a placement in that way.
bool is_plainly_longer(const MeasuredRun& mapped, std::span<const MeasuredRun> runs);

/// Why a job with a good profile is to run as typed all the same.
struct SkipReason {
  std::string reason;
  bool is_for_comparison = false;  // only this once, to learn the time or the result as typed
};

std::optional<SkipReason> skip_reason_by_failures(std::span<const MeasuredRun> runs);
/// That one, or one from the times of the job on that many nodes.
std::optional<SkipReason> skip_reason_by_runs(std::span<const MeasuredRun> runs, std::uint32_t nodes);

/// Why it does not pay even to look at the machine.
std::optional<std::string> reason_not_to_plan(std::span<const MeasuredRun> runs);

/// A job of which asking the ranks or the launcher for the slots would be a noticeable part.
struct ShortJob {
  /// Why a placement that is predicted to be so much faster would not make up for that.
  std::optional<std::string> reason_not_to_place(double speedup) const;

  double mpi_seconds;
  double asking_seconds;
};

/// Nothing for a longer job, or for one whose last mapping has paid. Now and then also for any other, whose
/// slots may have changed since they were recorded.
std::optional<ShortJob> short_job_of(std::span<const MeasuredRun> runs);

inline constexpr double longest_search_seconds = 10;

struct SearchBudget {
  double seconds;
  bool is_short = false;  // so the search takes its least effort, and mostly ends well before that
};

/// For a run with that much time in communication.
SearchBudget search_budget(double communication_seconds);

}  // namespace rankfit
