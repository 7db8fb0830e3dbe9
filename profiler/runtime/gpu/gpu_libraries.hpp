#pragma once

#include "profiler/runtime/gpu/nccl_interface.hpp"
#include "profiler/runtime/recording/part_file.hpp"

// The libraries that move data between GPUs behind MPI's back, and whether we hear of what they move.
namespace rankfit::runtime {

/// The sink of a rank that this library records. The communicators that are made while `is_in_mpi` holds are
/// MPI's own, whose collectives are counted already.
const NcclSink* nccl_sink(bool (*is_in_mpi)());

/// That of the next preloaded library; null if none records the rank.
const NcclSink* next_nccl_sink();

/// As MPI starts.
void note_earlier_communicators();

/// From one of the program's threads, as the rank starts and as it ends.
void look_for_gpu_libraries();

/// From our own thread in between, since a script loads them late and may be killed. It cannot tell a library
/// that is loaded from one that is used.
void glance_at_gpu_libraries();

/// NCCL's traffic, and what is missing. A signal handler may call it.
void write_gpu_traffic(PartFile& out, int rank);

}  // namespace rankfit::runtime
