#pragma once

#include "profiler/runtime/collector_interface.hpp"

// The recording of a program without MPI, which lasts as long as its process.
namespace rankfit::collectors {

void begin_solo(const runtime::CollectorSide& collectors);

/// The program has loaded and started MPI after all.
void withdraw_solo();

/// The program's last thread is ending.
void end_solo_threads();

}  // namespace rankfit::collectors
