#pragma once

#include "profiler/runtime/collector_interface.hpp"

namespace rankfit::collectors {

/// Writes a "stacks" record. No thread's system call is interrupted for it.
void write_thread_stacks(runtime::PartFile& out, int rank, const runtime::MpiState* mpi);

}  // namespace rankfit::collectors
