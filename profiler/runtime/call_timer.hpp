#pragma once

#include <cstdint>
#include <ctime>

#include "profiler/runtime/tally.hpp"

namespace rankfit::runtime {

inline std::int64_t nanoseconds_on(clockid_t clock) {
  timespec now;
  ::clock_gettime(clock, &now);
  return now.tv_sec * 1'000'000'000 + now.tv_nsec;
}

inline std::int64_t precise_now() { return nanoseconds_on(CLOCK_MONOTONIC); }

/// Moves once in each tick of the kernel, and is many times quicker to read.
inline std::int64_t coarse_now() { return nanoseconds_on(CLOCK_MONOTONIC_COARSE); }

/// One thread's use of one MPI function.
struct CallTotals {
  Counter calls;
  Counter nanoseconds;
  std::uint32_t untimed_left = 0;  // calls until the next one that is timed
  bool sampling = false;
  std::int64_t paid_until =
      0;  // each timed call moves this on, and sampling starts when it passes the present
};

/// Times one thread's calls. A function's calls are all timed while they are few enough for that to be free.
/// Beyond that, a random sample stands for the short calls, and the coarse clock catches every long one.
class CallTimer {
 public:
  struct Start {
    std::int64_t coarse;
    std::int64_t precise;  // 0 if the call is not timed
  };

  /// Measures what a clock reading adds to a timed call.
  static void calibrate();

  Start start(CallTotals& totals) {
    totals.calls.add(1);
    const std::int64_t coarse = coarse_now();
    return {coarse, totals.untimed_left-- == 0 ? precise_now() : 0};
  }

  void stop(CallTotals& totals, Start start) {
    if (start.precise != 0 || coarse_now() != start.coarse) settle(totals, start, precise_now());
  }

 private:
  void settle(CallTotals& totals, Start start, std::int64_t now);
  std::uint32_t draw_gap();

  std::int64_t last_reading_ = 0;
  std::uint64_t random_ = 0x9e3779b97f4a7c15;
};

}  // namespace rankfit::runtime
