#pragma once

#include <array>
#include <cstdint>

#include "emitters/job.hpp"
#include "emitters/line/launch_options.hpp"
#include "profiler/format/profile.hpp"

namespace rankfit {

/// By these, OpenMP's runtimes bind their threads.
inline constexpr std::array thread_binding_variables{"OMP_PLACES", "OMP_PROC_BIND", "GOMP_CPU_AFFINITY",
                                                     "KMP_AFFINITY"};

/// The threads that a rank is known to keep busy, and those that it may have.
struct RankThreads {
  std::uint32_t known = 1;
  std::uint32_t possible = 1;
};

/// The cores that the busiest rank kept at work, with its threads and child processes; at least 1.
std::uint32_t recorded_threads(const Profile& profile);

/// By the profile, and by what its launch line sets.
RankThreads threads_of(const RecordedJob& job, const Profile& profile);

/// By our environment too, and by what the program links.
RankThreads threads_of(const StartingJob& job, const Profile& profile, const LaunchOptions& line);

/// Whether one of these words is, or links, something that starts a thread for each CPU that it finds.
bool may_start_threads(std::span<const std::string> program);

/// The threads that OMP_NUM_THREADS gives each rank; 0 if it is not set.
std::uint32_t openmp_threads(const StartingJob& job);

}  // namespace rankfit
