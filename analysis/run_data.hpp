#pragma once

#include <algorithm>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "analysis/call_tree.hpp"
#include "analysis/efficiency.hpp"
#include "analysis/time_split.hpp"
#include "profiler/format/details.hpp"
#include "profiler/format/profile.hpp"

// All that a profile holds beyond its traffic. Times are seconds, and each `node` is one of the call tree.
namespace rankfit {

/// What the kernel or the hardware has counted for each rank.
struct Counter {
  std::string unit;  // "s", "B" or none
  std::vector<std::pair<std::uint32_t, double>> by_rank;
  std::string fault;  // why some rank has no value
};

/// Messages by the least size of their class, which is 0 or a power of two.
using MessageSizes = std::map<std::uint64_t, double>;

struct RankTrace {
  std::int64_t origin_ns = 0;                              // by its host's clock
  std::map<std::uint64_t, SyncPoint> sync_points;          // by their number
  std::map<std::uint32_t, std::vector<TraceEvent>> calls;  // by thread
  std::map<std::uint32_t, std::vector<TraceEvent>> samples;
  std::map<std::pair<std::uint32_t, std::uint32_t>, std::vector<TraceEvent>> gpu_work;  // by GPU and stream
};

struct RunData {
  std::uint32_t ranks() const { return profile.traffic.ranks; }

  /// Means are over these.
  std::uint32_t recorded_ranks() const { return ranks() - profile.missing_ranks; }

  /// That of the rank that took longest.
  double seconds() const { return longest; }

  /// The share of the samples that were unwound to the start of their thread.
  double complete_share() const;

  /// The MPI functions, the longest first.
  std::vector<std::pair<std::string, CallCount>> calls_by_time() const;

  double share_of(double mean_seconds) const { return seconds() > 0 ? mean_seconds / seconds() : 0; }
  /// Threads that are in MPI at the same time share that time.
  double share_of(const CallCount& call) const {
    return share_of(call.seconds * mpi_overlap / recorded_ranks());
  }
  bool has_samples_of_threads() const {
    return std::ranges::any_of(samples, [](const Sample& sample) { return sample.thread != 0; });
  }
  /// Of the phases that count.
  MessageSizes message_sizes() const;

  Profile profile;
  double longest = 0;
  double mpi_overlap = 1;  // the ranks' time in MPI over that of their threads
  bool has_crowded_cpus = false;
  std::optional<Efficiency> efficiency;
  std::vector<TimeSplit> splits;                     // for each of the profile's `times()`
  TimeSplit split;                                   // of the mean rank
  std::map<std::string, Traffic> traffic_of_phases;  // moved out of the profile, which the mapper copies
  std::map<std::string, MessageSizes> sizes_of_phases;
  std::map<std::string, Counter> counters;
  std::map<std::string, CallCount> calls;
  std::map<std::uint32_t, std::map<std::uint32_t, double>> numa_memory;  // bytes, by rank and NUMA node

  std::set<std::string> collectors;
  CallTree tree;
  std::vector<Sample> samples;  // by rank; without idle helper threads, and without waits for a thread's end
  std::string sampled_event;    // empty for time
  std::uint64_t sample_count = 0;
  std::uint64_t incomplete_samples = 0;
  std::vector<IoCount> io;     // of the main threads
  std::vector<IoUse> io_uses;  // of all threads, from the collector
  Numbering<std::string> io_files;
  std::vector<LockUse> locks;
  std::vector<RegionTotals> regions;
  std::vector<GpuTotals> gpu_work;
  std::map<std::uint32_t, double> gpu_busy_seconds;        // by rank, of those that used CUDA
  std::map<std::uint32_t, double> gpu_unreported_seconds;  // by rank, of those that were cut off
  std::vector<ThreadStack> stacks;                         // by rank
  std::optional<Hang> hang;
  std::map<std::uint32_t, RankTrace> traces;  // by rank

  std::set<std::string> notes;  // on what is missing, and why
};

/// What takes much memory, and is read only on request.
struct Extras {
  bool traces = false;
  bool phases = false;
};

RunData read_run(LineReader& lines, Extras extras = {});

/// Works out the run's length, efficiencies and shares from the rest.
void derive_times(RunData& run);

/// From the bare records that the ranks of a running job have answered with.
RunData read_stacks(LineReader& lines, std::uint32_t ranks);

}  // namespace rankfit
