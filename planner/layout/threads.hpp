#pragma once

#include "emitters/job.hpp"

namespace rankfit {

/// Finds out whose launcher and library a line is about to start. The profile's library counts if the
/// program does not show its own. The number of ranks is left open.
Job starting_job(const Command& launch, const std::string& profiled_library);

/// The threads that OMP_NUM_THREADS gives each rank, from the launch line or else, if it starts now, from our
/// environment. 0 if neither has it.
std::uint32_t openmp_threads(const Job& job);

/// Whether the program is, or links, something that starts a thread for each CPU that it finds.
bool may_start_threads(const Job& job);

}  // namespace rankfit
