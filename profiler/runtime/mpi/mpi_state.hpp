#pragma once

#include <atomic>

#include "profiler/runtime/collector_interface.hpp"

namespace rankfit::runtime {

/// What the collectors may ask about the rank's MPI calls.
const MpiState& mpi_state();

bool is_any_thread_in_mpi();

/// Whether the runtime is ready, and MPI_Init about to return.
inline std::atomic<bool> has_started = false;

/// The thread that is in MPI_Finalize, or 0.
inline std::atomic<int> finalizing_thread = 0;

}  // namespace rankfit::runtime
