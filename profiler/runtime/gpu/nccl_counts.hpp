#pragma once

#include "profiler/runtime/gpu/nccl_interface.hpp"
#include "profiler/runtime/recording/part_file.hpp"

namespace rankfit::runtime {

/// Null if it cannot be counted, which the profile then says.
NcclCommunicator* count_communicator(const NcclMember& member) noexcept;

/// Whether some operations within a host have not been reported. A signal handler may call these two.
bool lacks_nccl_operations();
void write_nccl_counts(PartFile& out, int rank);

}  // namespace rankfit::runtime
