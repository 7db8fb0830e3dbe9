#pragma once

#include <csignal>

namespace rankfit::collectors::sampling {

/// A real-time signal that programs seldom use: they count up from the first, or down from the last.
inline constexpr int timer_signal = 55;

/// Whether timers send it.
inline bool is_on = false;

/// The blocking call that has just ended, and that a sample may have waited for.
inline constinit thread_local const char* ended_call = nullptr;

/// While the handler unwinds, with all signals blocked.
inline constinit thread_local bool is_taking_sample = false;

/// Changes the calling thread's mask for that signal alone.
void hold_signal(int how);

}  // namespace rankfit::collectors::sampling
