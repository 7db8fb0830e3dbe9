#pragma once

#include "profiler/runtime/gpu/nccl_interface.hpp"
#include "profiler/runtime/recording/part_file.hpp"

namespace rankfit::runtime {

/// Null if it cannot be counted, which the profile then says.
NcclCommunicator* count_communicator(const NcclMember& member) noexcept;

/// A signal handler may call it.
void write_nccl_counts(PartFile& out, int rank);

}  // namespace rankfit::runtime
