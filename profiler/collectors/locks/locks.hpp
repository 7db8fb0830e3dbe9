#pragma once

#include <array>
#include <atomic>
#include <cstdint>

#include "profiler/collectors/common/safe_memory.hpp"
#include "profiler/runtime/counting/lock_free.hpp"

// A thread counts in records of its own, one for each lock and call path. It finds them in a small cache, by
// the place that takes the lock. Only now and then does it unwind its stack, or time how long it holds the
// lock.
namespace rankfit::collectors::locks {

enum class Kind : std::uint8_t { mutex, rwlock, spinlock, condition, omp_lock, omp_critical };

/// What the threads share about one lock.
class alignas(64) Lock {
 public:
  bool has_waiters() const { return (waiting_.load(std::memory_order_relaxed) & count_mask) != 0; }
  void begin_wait(std::int64_t now) { waiting_ += 1 - (static_cast<std::uint64_t>(now) << count_bits); }
  void end_wait(std::int64_t now) { waiting_ += (static_cast<std::uint64_t>(now) << count_bits) - 1; }

  /// All the waiting that nobody has been blamed for yet. It is the releasing holder's.
  std::int64_t take_blame(std::int64_t now);

  /// For a lock that cannot be tried: those that hold it or want it.
  std::atomic<std::uint32_t> users = 0;

 private:
  static constexpr int count_bits = 16;
  static constexpr std::uint64_t count_mask = (1 << count_bits) - 1;

  /// The number of waiters, and above it the ends of all waits less their starts. One word keeps them in
  /// step.
  std::atomic<std::uint64_t> waiting_ = 0;
  std::atomic<std::uint64_t> blamed_ = 0;
};

/// One thread's use of one lock, on one call path.
struct alignas(64) LockStats {
  runtime::Counter acquisitions;
  runtime::Counter contended;
  runtime::Counter wait_ns;
  runtime::Counter hold_ns;
  runtime::Counter blamed_ns;  // that others waited while this one held it
};

/// A caller is its return address, with the low bits of its stack pointer above that.
inline constexpr int return_address_bits = 48;

struct Site {
  const void* address;
  Address caller;
  LockStats* use;
  Lock* lock;
  std::uint32_t countdown;  // to the next acquisition that is looked at
  std::uint32_t stride;
  std::int64_t looked_at;
};

/// One taking of a lock.
struct Hold {
  const void* address;
  LockStats* use;
  Lock* lock;
  std::uint32_t weight;  // the number of holds that its time stands for; 0 if it is not timed
  std::int64_t since;
};

struct ThreadLocks {
  static constexpr int site_bits = 9;

  Site& site(const void* address, Address caller) {
    return sites[(reinterpret_cast<Address>(address) ^ caller << 3) * 0x9e3779b97f4a7c15U >>
                 (64 - site_bits)];
  }

  std::array<Site, 1 << site_bits> sites;
  std::array<Hold, 64> held;
  std::size_t depth;
  std::int64_t unwinding_paid_until;
  std::uint32_t random;
};

inline constinit thread_local ThreadLocks* own = nullptr;

/// `use` is null if this call is not recorded.
[[gnu::cold]] Hold prepare_slowly(const void* address, Address caller, Kind kind);
[[gnu::cold]] void start_timing(Hold& hold);
[[gnu::cold]] void account_hold(const Hold& hold);

/// Before a lock is taken.
inline Hold prepare(const void* address, Address caller, Kind kind) {
  if (own != nullptr) [[likely]] {
    Site& site = own->site(address, caller);
    if (site.address == address && site.caller == caller && --site.countdown != 0) [[likely]]
      return {address, site.use, site.lock, 0, 0};
  }
  return prepare_slowly(address, caller, kind);
}

inline void begin_hold(const Hold& hold) {
  ThreadLocks& thread = *own;
  if (thread.depth == thread.held.size()) thread.depth = 0;  // other threads must have released them
  Hold& kept = thread.held[thread.depth++] = hold;
  if (hold.weight != 0) [[unlikely]]
    start_timing(kept);
}

/// Before a lock is released. `use` is null if it was not seen being taken.
inline Hold end_hold(const void* address) {
  ThreadLocks* thread = own;
  for (std::size_t at = thread != nullptr ? thread->depth : 0; at-- > 0;) {
    if (thread->held[at].address != address) continue;
    const Hold hold = thread->held[at];
    if (at != --thread->depth) thread->held[at] = thread->held[thread->depth];
    if (hold.weight != 0 || hold.lock->has_waiters()) [[unlikely]]
      account_hold(hold);
    return hold;
  }
  return {};
}

/// Lives while a thread waits. That may end by its being cancelled.
class Wait {
 public:
  explicit Wait(const Hold& hold);
  Wait(const Wait&) = delete;
  Wait& operator=(const Wait&) = delete;
  ~Wait();

 private:
  LockStats& use_;
  Lock& lock_;
  std::int64_t since_;
};

}  // namespace rankfit::collectors::locks
