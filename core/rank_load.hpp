#pragma once

#include <algorithm>
#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "core/ids.hpp"

namespace rankfit {

/// One thread of a rank, from its start to some moment of the run.
struct ThreadLoad {
  std::string cpus;  // that it may run on
  double cpu_seconds = 0;
  std::optional<double> cpu_wait_seconds{};
};

/// A GPU on which a rank had a context.
struct UsedGpu {
  std::uint32_t number;   // among those that the rank could see
  std::string address;    // on the PCI bus
  std::string near_cpus;  // empty if unknown
};

struct RankGpus {
  /// A program often touches the first GPU before it chooses its own.
  const UsedGpu* main() const { return used.empty() ? nullptr : &used.back(); }

  std::uint32_t visible = 0;    // 0 if the rank did not start CUDA
  std::vector<UsedGpu> used{};  // by their numbers
};

/// Where one rank ran and what it used, from the end of MPI_Init to the start of MPI_Finalize.
struct RankLoad {
  /// In MPI, with the waits for other ranks, and without MPI-IO.
  double communication_seconds() const { return std::min(mpi_seconds - mpi_io_seconds, wall_seconds); }
  /// The rest, which is computing and I/O.
  double working_seconds() const { return wall_seconds - communication_seconds(); }
  double all_io_seconds() const { return io_seconds + mpi_io_seconds; }
  double computing_seconds() const { return std::max(0.0, working_seconds() - all_io_seconds()); }

  Rank rank;
  std::string host;
  std::string cpus;  // OS numbers, as in "0-3,8"
  double wall_seconds = 0;
  double mpi_seconds = 0;
  double cpu_seconds = 0;
  std::uint64_t peak_memory_bytes = 0;
  std::uint64_t node_kind = 0;           // the same for hosts of one shape
  std::optional<double> cache_misses{};  // of the last level, if they were counted
  double cpu_wait_seconds = 0;           // for which its main thread was ready to run, and had no CPU
  std::vector<ThreadLoad> threads{};     // if they were wanted
  RankGpus gpus{};
  double mpi_io_seconds = 0;        // part of `mpi_seconds`
  double cpu_seconds_left_out = 0;  // for other phases, by a guess
  double io_seconds = 0;            // of the main thread, outside MPI
};

/// Most calls of MPI-IO are collective, so a rank with less to do waits in them. This takes that wait out of
/// its I/O.
void discount_waits_in_mpi_io(std::span<RankLoad> loads);

/// How many cores the busiest rank kept at work, on average.
double cores_kept_busy(std::span<const RankLoad> loads);

/// Whether the ranks spent a fifth of their time queueing for a CPU.
bool waited_for_cpus(std::span<const RankLoad> loads);

/// The time of the rank that took longest. Each share that a report shows is a share of this.
double longest_seconds(std::span<const RankLoad> loads);

/// The mean rank's time in MPI, as such a share.
std::optional<double> mpi_share(std::span<const RankLoad> loads);

/// The ranks' communication over their wall time, from 0 to 1.
std::optional<double> communicating_share(std::span<const RankLoad> loads);

}  // namespace rankfit
