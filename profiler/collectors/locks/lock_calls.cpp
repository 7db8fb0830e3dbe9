#include <pthread.h>

#include <cerrno>
#include <cstdint>

#include "profiler/collectors/locks/locks.hpp"
#include "profiler/runtime/system/symbols.hpp"

// The entry points of the lock collector. Each takes its arguments as machine words.
namespace rankfit::collectors::locks {
namespace {

using runtime::LateSymbol;
using Word = std::uintptr_t;

int call(LateSymbol& next, const void* first, auto... more) {
  return reinterpret_cast<int (*)(const void*, decltype(more)...)>(next.get())(first, more...);
}

void count(const Hold& hold) {
  hold.use->acquisitions.add(1);
  begin_hold(hold);
}

/// The holder of a robust mutex may have died.
bool was_taken(int result) { return result == 0 || result == EOWNERDEAD; }

/// Such a mutex must not be tried: once it is unrecoverable, glibc leaves it locked after that.
bool is_robust(Kind kind, const void* address) {
  constexpr int robust_bit = 16;
  return kind == Kind::mutex &&
         (static_cast<const pthread_mutex_t*>(address)->__data.__kind & robust_bit) != 0;
}

int look_at(const void* mutex) {
  return __atomic_load_n(&static_cast<const pthread_mutex_t*>(mutex)->__data.__lock, __ATOMIC_RELAXED) != 0
             ? EBUSY
             : EAGAIN;
}

[[gnu::noinline]] int wait_for(Hold hold, LateSymbol& next, auto... limit) {
  const Wait wait(hold);
  return call(next, hold.address, limit...);
}

/// Trying first tells whether it has to wait, with no look at the clock if it does not.
[[gnu::noinline]] int take_slowly(Kind kind, Address caller, LateSymbol& attempt, LateSymbol& next,
                                  const void* address, auto... limit) {
  const Hold hold = prepare(address, caller, kind);
  if (hold.use == nullptr) return call(next, address, limit...);
  int result = is_robust(kind, address) ? look_at(address) : call(attempt, address);
  if (!was_taken(result))
    result = result == EBUSY ? wait_for(hold, next, limit...) : call(next, address, limit...);
  if (was_taken(result)) count(hold);
  return result;
}

/// The usual case, a free lock at a known site, stays in registers. Any other starts anew.
int take(Kind kind, Address caller, LateSymbol& attempt, LateSymbol& next, const void* address,
         auto... limit) {
  ThreadLocks* thread = own;
  const auto try_it = reinterpret_cast<int (*)(const void*)>(attempt.if_known());
  if (thread != nullptr && try_it != nullptr && thread->depth < thread->held.size() &&
      !is_robust(kind, address)) [[likely]] {
    Site& site = thread->site(address, caller);
    if (site.address == address && site.caller == caller && site.countdown > 1 && try_it(address) == 0)
        [[likely]] {
      --site.countdown;
      site.use->acquisitions.add(1);
      Hold& hold = thread->held[thread->depth++];
      hold.address = site.address;
      hold.use = site.use;
      hold.lock = site.lock;
      hold.weight = 0;
      return 0;
    }
  }
  return take_slowly(kind, caller, attempt, next, address, limit...);
}

[[gnu::noinline]] int release_slowly(LateSymbol& next, const void* address) {
  end_hold(address);
  return call(next, address);
}

int release(LateSymbol& next, const void* address) {
  ThreadLocks* thread = own;
  const auto release_it = reinterpret_cast<int (*)(const void*)>(next.if_known());
  if (thread != nullptr && release_it != nullptr && thread->depth > 0) [[likely]] {
    const Hold& last = thread->held[thread->depth - 1];
    if (last.address == address && last.weight == 0 && !last.lock->has_waiters()) [[likely]] {
      --thread->depth;
      return release_it(address);
    }
  }
  return release_slowly(next, address);
}

int try_to_take(Kind kind, Address caller, LateSymbol& next, const void* address) {
  const Hold hold = prepare(address, caller, kind);
  const int result = call(next, address);
  if (hold.use != nullptr && was_taken(result)) count(hold);
  return result;
}

/// The mutex is free meanwhile. Getting it back is not counted as an acquisition.
int await(Address caller, LateSymbol& next, const void* condition, const void* mutex, auto... limit) {
  const Hold waiting = prepare(condition, caller, Kind::condition);
  if (waiting.use == nullptr) return call(next, condition, mutex, limit...);
  const Hold held = end_hold(mutex);
  waiting.use->acquisitions.add(1);
  const int result = wait_for(waiting, next, mutex, limit...);
  if (held.use != nullptr) begin_hold(held);
  return result;
}

/// The thread that signals is the one that the others have waited for.
int notify(Address caller, LateSymbol& next, const void* condition) {
  const Hold hold = prepare(condition, caller, Kind::condition);
  if (hold.use != nullptr && hold.lock->has_waiters()) account_hold({condition, hold.use, hold.lock, 0, 0});
  return call(next, condition);
}

/// One entry point of LLVM's OpenMP runtime calls another.
constinit thread_local bool is_in_openmp = false;

bool holds(const void* address) {
  for (std::size_t at = 0; at < own->depth; ++at) {
    if (own->held[at].address == address) return true;
  }
  return false;
}

enum class Attempt { blocking, try_only };

/// `enter` returns whether it got the lock.
template <class Enter>
bool take_openmp(Kind kind, Address caller, const void* address, Attempt attempt, Enter enter) {
  const Hold hold = is_in_openmp ? Hold{} : prepare(address, caller, kind);
  if (hold.use == nullptr) return enter();
  is_in_openmp = true;
  bool has_it = false;
  if (hold.lock->users++ > 0 && attempt == Attempt::blocking && !holds(address)) {
    const Wait wait(hold);
    has_it = enter();
  } else {
    has_it = enter();
  }
  is_in_openmp = false;
  has_it ? count(hold) : void(--hold.lock->users);
  return has_it;
}

template <class Leave>
void release_openmp(const void* address, Leave leave) {
  if (is_in_openmp) return void(leave());
  if (const Hold hold = end_hold(address); hold.use != nullptr) --hold.lock->users;
  is_in_openmp = true;
  leave();
  is_in_openmp = false;
}

constexpr char unnamed_section = 0;

#ifdef __x86_64__
constexpr const char* condition_version = "GLIBC_2.3.2";
#else
constexpr const char* condition_version = nullptr;
#endif

}  // namespace

#define RANKFIT_CALLER                                                                                       \
  (reinterpret_cast<Address>(__builtin_return_address(0)) | reinterpret_cast<Address>(__builtin_dwarf_cfa()) \
                                                                << return_address_bits)

/// The body has `next`, the function that this one hides. That is looked up at load: later, the thread that
/// holds the loader may be waiting for this one.
#define RANKFIT_ENTRY(name, version, parameters, ...)                                                    \
  static constinit LateSymbol next_of_##name(#name, version);                                            \
  [[gnu::constructor(101)]] static void look_up_##name() { next_of_##name.look_up(); }                   \
  extern "C" [[gnu::visibility("default"), gnu::flatten]] int entry_of_##name parameters __asm__(#name); \
  int entry_of_##name parameters {                                                                       \
    [[maybe_unused]] LateSymbol& next = next_of_##name;                                                  \
    __VA_ARGS__;                                                                                         \
  }

#define RANKFIT_TRY(name, kind) \
  RANKFIT_ENTRY(name, nullptr, (const void* lock), return try_to_take(Kind::kind, RANKFIT_CALLER, next, lock))
#define RANKFIT_TAKE(name, kind, attempt)          \
  RANKFIT_ENTRY(name, nullptr, (const void* lock), \
                return take(Kind::kind, RANKFIT_CALLER, next_of_##attempt, next, lock))
#define RANKFIT_TAKE_IN_TIME(name, kind, attempt)                  \
  RANKFIT_ENTRY(name, nullptr, (const void* lock, Word a, Word b), \
                return take(Kind::kind, RANKFIT_CALLER, next_of_##attempt, next, lock, a, b))
#define RANKFIT_RELEASE(name) RANKFIT_ENTRY(name, nullptr, (const void* lock), return release(next, lock))

RANKFIT_TRY(pthread_mutex_trylock, mutex)
RANKFIT_TAKE(pthread_mutex_lock, mutex, pthread_mutex_trylock)
RANKFIT_TAKE_IN_TIME(pthread_mutex_timedlock, mutex, pthread_mutex_trylock)
RANKFIT_TAKE_IN_TIME(pthread_mutex_clocklock, mutex, pthread_mutex_trylock)
RANKFIT_RELEASE(pthread_mutex_unlock)

RANKFIT_TRY(pthread_rwlock_tryrdlock, rwlock)
RANKFIT_TRY(pthread_rwlock_trywrlock, rwlock)
RANKFIT_TAKE(pthread_rwlock_rdlock, rwlock, pthread_rwlock_tryrdlock)
RANKFIT_TAKE(pthread_rwlock_wrlock, rwlock, pthread_rwlock_trywrlock)
RANKFIT_TAKE_IN_TIME(pthread_rwlock_timedrdlock, rwlock, pthread_rwlock_tryrdlock)
RANKFIT_TAKE_IN_TIME(pthread_rwlock_timedwrlock, rwlock, pthread_rwlock_trywrlock)
RANKFIT_TAKE_IN_TIME(pthread_rwlock_clockrdlock, rwlock, pthread_rwlock_tryrdlock)
RANKFIT_TAKE_IN_TIME(pthread_rwlock_clockwrlock, rwlock, pthread_rwlock_trywrlock)
RANKFIT_RELEASE(pthread_rwlock_unlock)

RANKFIT_TRY(pthread_spin_trylock, spinlock)
RANKFIT_TAKE(pthread_spin_lock, spinlock, pthread_spin_trylock)
RANKFIT_RELEASE(pthread_spin_unlock)

#define RANKFIT_AWAIT(name, version)                                                       \
  RANKFIT_ENTRY(name, version, (const void* condition, const void* mutex, Word a, Word b), \
                return await(RANKFIT_CALLER, next, condition, mutex, a, b))
#define RANKFIT_NOTIFY(name)                                      \
  RANKFIT_ENTRY(name, condition_version, (const void* condition), \
                return notify(RANKFIT_CALLER, next, condition))

RANKFIT_AWAIT(pthread_cond_wait, condition_version)
RANKFIT_AWAIT(pthread_cond_timedwait, condition_version)
RANKFIT_AWAIT(pthread_cond_clockwait, nullptr)
RANKFIT_NOTIFY(pthread_cond_signal)
RANKFIT_NOTIFY(pthread_cond_broadcast)

// GCC's runtime has no tool interface, so OpenMP's locks are wrapped like the others, for either runtime.
#define RANKFIT_OPENMP_TAKE(name, version, kind, address)                                  \
  RANKFIT_ENTRY(name, version, (const void* a, Word b, const void* c, Word d),             \
                return take_openmp(Kind::kind, RANKFIT_CALLER, address, Attempt::blocking, \
                                   [=] { return call(next_of_##name, a, b, c, d), true; }))
#define RANKFIT_OPENMP_TEST(name)                                                        \
  RANKFIT_ENTRY(name, "OMP_3.0", (const void* lock), int result = 0;                     \
                take_openmp(Kind::omp_lock, RANKFIT_CALLER, lock, Attempt::try_only,     \
                            [&] { return (result = call(next_of_##name, lock)) != 0; }); \
                return result)
#define RANKFIT_OPENMP_RELEASE(name, version, address)                                  \
  RANKFIT_ENTRY(name, version, (const void* a, Word b, const void* c),                  \
                release_openmp(address, [=] { return call(next_of_##name, a, b, c); }); \
                return 0)
#define RANKFIT_OPENMP_LOCK(lock)                             \
  RANKFIT_OPENMP_TAKE(omp_set_##lock, "OMP_3.0", omp_lock, a) \
  RANKFIT_OPENMP_TEST(omp_test_##lock)                        \
  RANKFIT_OPENMP_RELEASE(omp_unset_##lock, "OMP_3.0", a)

RANKFIT_OPENMP_LOCK(lock)
RANKFIT_OPENMP_LOCK(lock_)
RANKFIT_OPENMP_LOCK(nest_lock)
RANKFIT_OPENMP_LOCK(nest_lock_)
RANKFIT_OPENMP_TAKE(GOMP_critical_start, nullptr, omp_critical, &unnamed_section)
RANKFIT_OPENMP_TAKE(GOMP_critical_name_start, nullptr, omp_critical, a)
RANKFIT_OPENMP_TAKE(__kmpc_critical, nullptr, omp_critical, c)
RANKFIT_OPENMP_TAKE(__kmpc_critical_with_hint, nullptr, omp_critical, c)
RANKFIT_OPENMP_RELEASE(GOMP_critical_end, nullptr, &unnamed_section)
RANKFIT_OPENMP_RELEASE(GOMP_critical_name_end, nullptr, a)
RANKFIT_OPENMP_RELEASE(__kmpc_end_critical, nullptr, c)

}  // namespace rankfit::collectors::locks
