#pragma once

#include "profiler/runtime/collector_interface.hpp"

// The recording of a program without MPI, which lasts as long as its process.
namespace rankfit::collectors {

void begin_non_mpi_recording(const runtime::CollectorHooks& collectors);

/// The program uses NCCL, which makes the process one rank of all that its launcher has started. Returns
/// whether it is recorded.
bool record_as_nccl_rank(const runtime::CollectorHooks& collectors);

/// The program has loaded and started MPI after all.
void withdraw_non_mpi_recording();

/// The program's last thread is ending.
void end_non_mpi_threads();

}  // namespace rankfit::collectors
