#pragma once

#include <array>
#include <atomic>
#include <cstdint>
#include <utility>

#include "profiler/runtime/recording/part_file.hpp"

namespace rankfit::collectors {

/// At one time. A new thread takes the number of one that has ended, and adds to its figures.
inline constexpr std::uint32_t most_threads = 4096;

struct Thread {
  std::uint32_t number;  // 0 for the main thread
  std::atomic<int> id;   // the kernel's; 0 while it is free
  std::size_t stack_size;
  std::atomic<std::int64_t> past_cpu_ns;
};

/// The calling thread.
struct ThreadContext {
  Thread* thread;
  bool is_left_out;  // it is ours, or is ending
  bool is_inside;    // in a collector, which must not see itself
  std::uintptr_t stack_bottom;
  std::uintptr_t stack_top;
};
extern constinit thread_local ThreadContext thread_context;

/// False near the end of the thread's stack, and on any other, such as a coroutine's, whose size is unknown.
inline bool has_room_to_unwind() {
  constexpr std::uintptr_t needed = 48 << 10;
  const auto position = reinterpret_cast<std::uintptr_t>(__builtin_frame_address(0));
  return position > thread_context.stack_bottom + needed && position < thread_context.stack_top;
}

class ReentryGuard {
 public:
  ReentryGuard() : was_inside_(std::exchange(thread_context.is_inside, true)) {
    std::atomic_signal_fence(std::memory_order_seq_cst);
  }
  ReentryGuard(const ReentryGuard&) = delete;
  ReentryGuard& operator=(const ReentryGuard&) = delete;
  ~ReentryGuard() {
    std::atomic_signal_fence(std::memory_order_seq_cst);
    thread_context.is_inside = was_inside_;
  }

 private:
  bool was_inside_;
};

/// Gives the calling thread a number if it has none. Null if it is left out. It does not allocate.
Thread* this_thread();

/// The same for a thread that is just starting; the collectors are told of it.
void begin_thread();

/// All numbers that were ever in use are below this.
std::uint32_t thread_count();
Thread& thread_numbered(std::uint32_t number);

/// The clock of a thread's CPU time.
inline clockid_t cpu_clock_of(int id) {
  return static_cast<clockid_t>(~static_cast<unsigned>(id) << 3U | 6U);
}

/// The member "thread_cpu_ns" of a record, and a count of the threads that got no number.
void write_threads(runtime::PartFile& out);

}  // namespace rankfit::collectors
