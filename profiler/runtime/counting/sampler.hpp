#pragma once

#include "profiler/runtime/counting/call_timer.hpp"

namespace rankfit::runtime {

/// Hands a function's time over to the sampling thread, which gives it back once the calls are few again.
/// The thread runs only while it has such a function; if it cannot be started, calls stay timed.
void start_sampling(CallTotals& totals) noexcept;

void stop_sampling();

}  // namespace rankfit::runtime
