#pragma once

#include "profiler/runtime/recording/part_file.hpp"

namespace rankfit::runtime {

/// Writes a record for each stretch of the event log, if there is one. A signal handler may call it.
void write_events(PartFile& out, int rank);

}  // namespace rankfit::runtime
