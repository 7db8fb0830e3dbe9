#pragma once

#include <algorithm>
#include <array>
#include <atomic>
#include <cstdint>
#include <ctime>
#include <utility>

#include "profiler/runtime/collector_interface.hpp"
#include "profiler/runtime/counting/call_timer.hpp"
#include "profiler/runtime/counting/phases.hpp"

// Counts the I/O of the thread that started the recording, and hands that of all threads to the collector, if
// there is one. Each runtime library has these wrappers, and only the one that records counts. Nothing here
// allocates or locks, since anything may write to a file.
namespace rankfit::runtime::io {

using Interface = schema::IoInterface;
using Operation = schema::IoOperation;

/// On the main thread. `collectors` may be null.
void start(const CollectorHooks* collectors);
void stop();

/// What a descriptor stands for.
struct alignas(4) File {
  enum class Kind : std::uint16_t { unknown, none, plain, synchronous };

  bool counts() const { return kind >= Kind::plain; }

  Kind kind = Kind::unknown;
  std::uint16_t number = 0;  // the collector's
};

struct ThreadState {
  bool is_main;
  bool is_paused;
  bool has_own_descriptors;
  bool is_clock_coarse;
  std::uint8_t calls_since_review;
  std::int64_t reviewed_at;
  const char* function;  // that it is in, if that is timed
};
inline constinit thread_local ThreadState this_thread{};

/// For what the runtime itself writes on a thread of the program.
class Pause {
 public:
  Pause() : was_paused_(std::exchange(this_thread.is_paused, true)) {}
  Pause(const Pause&) = delete;
  Pause& operator=(const Pause&) = delete;
  ~Pause() { this_thread.is_paused = was_paused_; }

 private:
  bool was_paused_;
};

inline std::atomic<bool> is_on = false;
inline constexpr const IoHooks* no_hooks = nullptr;
inline const IoHooks* const* hooks = &no_hooks;
inline constinit std::array<std::atomic<File>, 1 << 16> descriptors{};
inline std::atomic<std::int64_t> main_call_began = 0;

/// Then a wrapper jumps to its function, since each return after a system call is mispredicted.
inline bool is_idle() { return !is_on.load(std::memory_order_relaxed); }

inline bool is_watched() {
  return is_on.load(std::memory_order_acquire) && (this_thread.is_main || *hooks != nullptr) &&
         !this_thread.is_paused && !this_thread.has_own_descriptors;
}

inline bool is_tracked(int descriptor) {
  return static_cast<unsigned>(descriptor) < descriptors.size() && !this_thread.has_own_descriptors;
}

/// For a descriptor that was inherited, duplicated, or opened before the start.
[[gnu::cold]] File examine(int descriptor);

/// These two give one that does not count for a socket or a pipe, for the kernel's own files, inside MPI,
/// and on a thread that is not watched.
inline File file_at(int descriptor) {
  if (!is_watched() || is_within_mpi || !is_tracked(descriptor)) return {};
  const File file = descriptors[descriptor].load(std::memory_order_relaxed);
  return file.kind == File::Kind::unknown ? examine(descriptor) : file;
}
File file_named(const char* path, int flags);

/// After any opening, whether or not it counts.
inline void remember(int descriptor, File file) {
  if (is_tracked(descriptor)) descriptors[descriptor].store(file, std::memory_order_relaxed);
}

/// The descriptor is about to be closed, and is forgotten.
inline File closing_file_at(int descriptor) {
  if (!is_tracked(descriptor) ||
      descriptors[descriptor].load(std::memory_order_relaxed).kind == File::Kind::unknown)
    return {};
  const File file = file_at(descriptor);
  remember(descriptor, {});
  return file;
}

/// For MPI-IO, which counts though it is inside MPI.
File mpi_file_named(const char* name);
File mpi_file_numbered(std::uint16_t number);

/// The time, for `end_call`. The coarse clock moves with the kernel's tick, and costs a fifth of the precise
/// one. Over many calls its errors cancel, and unlike timing one call in many, it cannot miss a long one.
inline std::int64_t now() {
  timespec time;
  ::clock_gettime(this_thread.is_clock_coarse ? CLOCK_MONOTONIC_COARSE : CLOCK_MONOTONIC, &time);
  return time.tv_sec * 1'000'000'000 + time.tv_nsec;
}

/// After each 256 calls, and not by the time, or the choice would fall into step with the ticks.
[[gnu::cold]] void review_clock();

/// The same as `now`, for a call outside MPI, whose time so far a snapshot takes from here.
inline std::int64_t begin_call(const char* function) {
  this_thread.function = function;
  if (++this_thread.calls_since_review == 0) review_clock();
  const std::int64_t time = now();
  if (this_thread.is_main) main_call_began.store(time, std::memory_order_relaxed);
  return time;
}

inline Operation refined(Operation operation, Interface interface, File file, std::uint64_t bytes) {
  if (interface == Interface::stdio) return operation;
  if (operation == Operation::write && file.kind == File::Kind::synchronous)
    return Operation::synchronous_write;
  if (bytes >= schema::small_io_bytes) return operation;
  if (operation == Operation::read) return Operation::small_read;
  return operation == Operation::write ? Operation::small_write : operation;
}

/// A read or a write becomes small or synchronous here. `began` is 0 for a call that was not timed.
[[gnu::always_inline]] inline void end_call(const char* function, Interface interface, Operation operation,
                                            File file, std::int64_t bytes, std::int64_t began) {
  const std::int64_t duration = began == 0 ? 0 : std::max<std::int64_t>(0, now() - began);
  const std::uint64_t size = std::max<std::int64_t>(0, bytes);
  this_thread.function = nullptr;
  operation = refined(operation, interface, file, size);
  if (this_thread.is_main) {
    main_call_began.store(0, std::memory_order_relaxed);
    current_phase().io[static_cast<std::size_t>(interface)][static_cast<std::size_t>(operation)].add(
        size, duration);
  }
  if (*hooks != nullptr && current_phase().is_measured)
    (*hooks)->note_call({function, interface, operation, file.number, size, duration});
}

/// Outside MPI, with the time so far of a call that is still going on.
std::int64_t nanoseconds_in(const Phase& phase);

/// The members of a record.
void write_entries(PartFile& out, const Phase& phase);
bool has_calls(const Phase& phase);

}  // namespace rankfit::runtime::io
