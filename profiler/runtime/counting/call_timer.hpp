#pragma once

#include <atomic>
#include <cstdint>
#include <ctime>

#include "profiler/runtime/collector_interface.hpp"
#include "profiler/runtime/counting/lock_free.hpp"

// Reading a clock twice costs as much as a small message. So a function's calls are timed only while they
// are few enough for that to be free. Beyond that, a call just shows that it is going on, and a thread that
// looks every few milliseconds charges it the time since its last look. That cannot miss a long wait, and
// unlike timing one short call in many, it has no bias from the cost of the clock.
namespace rankfit::runtime {

inline std::int64_t precise_now() {
  timespec now;
  ::clock_gettime(CLOCK_MONOTONIC, &now);
  return now.tv_sec * 1'000'000'000 + now.tv_nsec;
}

/// One thread's use of one MPI function.
struct CallTotals {
  const char* name = nullptr;
  Counter calls;
  std::atomic<bool> is_sampled = false;
  Counter timed_ns;
  std::int64_t paid_until =
      0;               // each timed call moves this on, and sampling starts when it passes the present
  Counter sampled_ns;  // this and the next are the sampler's
  std::uint64_t calls_at_review = 0;
};

/// The call that one thread is in.
class CallTimer {
 public:
  /// These live as long as a call does.
  class Sampled {
   public:
    Sampled(CallTimer& timer, CallTotals& totals) : timer_(timer) {
      timer.sampled_call_.store(&totals, std::memory_order_relaxed);
      totals.calls.add(1);
    }
    Sampled(const Sampled&) = delete;
    Sampled& operator=(const Sampled&) = delete;
    ~Sampled() { timer_.sampled_call_.store(nullptr, std::memory_order_relaxed); }

   private:
    CallTimer& timer_;
  };

  class Timed {
   public:
    Timed(CallTimer& timer, CallTotals& totals);
    Timed(const Timed&) = delete;
    Timed& operator=(const Timed&) = delete;
    ~Timed();

   private:
    CallTimer& timer_;
    CallTotals& totals_;
  };

  /// With the time so far of a call that is still going on, as the last one of a job that hangs is.
  std::uint64_t nanoseconds_in(const CallTotals& call) const;

  CallTotals* sampled_call() const { return sampled_call_.load(std::memory_order_relaxed); }
  const CallTotals* current_call() const {
    const CallTotals* sampled = sampled_call();
    return sampled != nullptr ? sampled : timed_call_.load();
  }

  /// Of a timed call.
  std::int64_t started_at() const { return started_at_; }

 private:
  std::atomic<CallTotals*> sampled_call_ = nullptr;
  std::atomic<CallTotals*> timed_call_ = nullptr;
  std::atomic<std::int64_t> started_at_ = 0;
};

/// Calls that MPI makes to itself, and to the C library, are not the program's.
inline constinit thread_local bool is_within_mpi = false;

/// While there is one, every call is timed.
inline std::atomic<const TraceHooks*> tracer = nullptr;

/// A function may have one call timed in each such stretch.
inline constexpr std::int64_t nanoseconds_per_timed_call = 50'000;

}  // namespace rankfit::runtime
