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
  double computing_seconds() const { return std::max(0.0, wall_seconds - mpi_seconds); }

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
};

/// How many cores the busiest rank kept at work, on average.
double cores_kept_busy(std::span<const RankLoad> loads);

/// Whether the ranks spent a fifth of their time queueing for a CPU.
bool waited_for_cpus(std::span<const RankLoad> loads);

/// The ranks' time in MPI over their wall time, from 0 to 1.
std::optional<double> mpi_share(std::span<const RankLoad> loads);

}  // namespace rankfit
