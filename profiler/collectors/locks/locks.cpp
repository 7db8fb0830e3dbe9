#include "profiler/collectors/locks/locks.hpp"

#include <sys/mman.h>

#include <utility>

#include "profiler/collectors/common/collector.hpp"
#include "profiler/collectors/common/shared_table.hpp"
#include "profiler/runtime/counting/call_timer.hpp"

namespace rankfit::collectors::locks {
namespace {

using runtime::precise_now;

constexpr std::array kind_names{"mutex", "rwlock", "spinlock", "condition", "omp_lock", "omp_critical"};

/// A site is looked at about this often, and a thread unwinds about once in `unwinding_price`.
constexpr std::int64_t look_interval = 200'000;
constexpr std::int64_t unwinding_price = 2'000'000;
constexpr std::int64_t unwinding_credit = 200 * unwinding_price;
constexpr std::uint32_t longest_stride = 1 << 14;

struct LastPath {
  std::atomic<Path> path;
};

constinit SharedTable<Lock, 1 << 14> all_locks;  // by address and kind
constinit SharedTable<LockStats, 1 << 16> uses;  // by thread and lock, and path
constinit SharedTable<LastPath, 1 << 14> paths_by_caller;
constinit std::array<ThreadLocks*, most_threads> thread_locks{};
constinit std::array<LockStats, most_threads> dropped_uses{};
constinit std::array<LockStats, most_threads> our_uses{};
std::int64_t clock_cost = 0;
bool is_loaded = false;

/// The allocator may be the one who is taking a lock.
ThreadLocks* locks_of(const Thread& thread) {
  ThreadLocks*& locks = thread_locks[thread.number];
  if (locks != nullptr) return locks;
  void* memory =
      ::mmap(nullptr, sizeof(ThreadLocks), PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  return locks = memory == MAP_FAILED ? nullptr : static_cast<ThreadLocks*>(memory);  // NOLINT(*-int-to-ptr)
}

const void* return_address_in(Address caller) {
  const Address address = caller & ((Address{1} << return_address_bits) - 1);
  return reinterpret_cast<const void*>(address);  // NOLINT(*-int-to-ptr)
}

bool is_our_call(Address caller) {
  SafeMemory memory;
  const Module* module = module_at(reinterpret_cast<Address>(return_address_in(caller)), memory);
  return module != nullptr && module->owner != Module::Owner::program;
}

/// Locks beyond the table's room are taken together, under the address 0.
std::uint32_t number_of_lock(const void* address, Kind kind) {
  const std::uint32_t number = all_locks.find(reinterpret_cast<Address>(address), static_cast<Address>(kind));
  return number != 0 ? number : all_locks.find(0, static_cast<Address>(kind));
}

constexpr Path our_path = UINT32_MAX;

/// Nothing if it cannot afford to unwind, and the site has a path already.
std::optional<Path> path_for(Address caller, std::int64_t now, bool has_path) {
  const bool can_afford = now >= own->unwinding_paid_until;
  if (!can_afford && has_path) return std::nullopt;
  const std::uint32_t entry = paths_by_caller.find(caller, 0);
  std::atomic<Path>& last = paths_by_caller[entry].value.path;
  if (entry != 0 && (last == our_path || (!can_afford && last != 0))) return last;
  if (is_our_call(caller)) return last = our_path;
  if ((entry == 0 && !can_afford) || !has_room_to_unwind()) return path_to_call(0, return_address_in(caller));
  own->unwinding_paid_until = std::max(own->unwinding_paid_until, now - unwinding_credit) + unwinding_price;
  return last = path_of_caller();
}

void set_countdown(Site& site, std::int64_t now) {
  const std::int64_t elapsed = std::max<std::int64_t>(1, now - std::exchange(site.looked_at, now));
  const std::int64_t fitting = site.stride * look_interval / elapsed;
  site.stride = static_cast<std::uint32_t>(
      std::clamp<std::int64_t>(fitting, 1, std::min(2 * site.stride, longest_stride)));
  own->random = own->random * 1664525 + 1013904223;
  site.countdown = 1 + (own->random >> 8) % (2 * site.stride - 1);  // uneven, so as not to fall into step
}

void write(runtime::PartFile& out) {
  std::uint64_t dropped = 0;
  for (std::uint32_t thread = 0; thread < thread_count(); ++thread)
    dropped += dropped_uses[thread].acquisitions.get();
  out << R"("locks":{"dropped":)" << dropped << R"(,"entries":[)";
  std::string_view comma;
  for (std::uint32_t number = 1, count = uses.size(); number <= count; ++number) {
    const auto& [key, path, use] = uses[number];
    if (use.acquisitions.get() == 0 && use.blamed_ns.get() == 0) continue;
    const auto& lock = all_locks[static_cast<std::uint32_t>(key)];
    out << std::exchange(comma, ",") << "[" << (key >> 32) << "," << path << ",\"" << kind_names[lock.second]
        << "\"," << lock.first;
    for (const runtime::Counter* figure :
         {&use.acquisitions, &use.contended, &use.wait_ns, &use.hold_ns, &use.blamed_ns})
      out << "," << figure->get();
    out << "]";
  }
  out << "]},";
}

[[gnu::constructor]] void load() {
  for (std::size_t kind = 0; kind < kind_names.size(); ++kind) all_locks.find(0, kind);
  clock_cost = INT64_MAX;
  for (int i = 0; i < 8; ++i) {
    const std::int64_t before = precise_now();
    clock_cost = std::min(clock_cost, precise_now() - before);
  }
  is_loaded = add_collector({.end_thread = [](Thread&) { own = nullptr; },
                             .leave_in_child = [] { own = nullptr; },
                             .write_members = write});
}

}  // namespace

std::int64_t Lock::take_blame(std::int64_t now) {
  const std::uint64_t state = waiting_;
  const std::uint64_t waited =
      (state & ~count_mask) + (state & count_mask) * (static_cast<std::uint64_t>(now) << count_bits);
  const std::int64_t blame = static_cast<std::int64_t>(waited - blamed_.exchange(waited)) >> count_bits;
  return std::max<std::int64_t>(blame, 0);
}

Hold prepare_slowly(const void* address, Address caller, Kind kind) {
  if (!is_loaded || thread_context.is_inside || !is_measured()) {  // the unwinder takes locks too
    if (own != nullptr)
      own->site(address, caller).countdown += own->site(address, caller).countdown == 0 ? 1 : 0;
    return {};
  }
  const ReentryGuard reentry_guard;
  const int error = errno;
  const Thread* thread = this_thread();
  ThreadLocks* locks = thread != nullptr ? locks_of(*thread) : nullptr;
  if ((own = locks) == nullptr) return errno = error, Hold{};
  Site& site = locks->site(address, caller);
  const std::int64_t now = precise_now();
  const bool is_known = site.address == address && site.caller == caller;
  const std::optional<Path> path = path_for(caller, now, is_known);
  if (path) {
    const std::uint32_t lock = number_of_lock(address, kind);
    const std::uint32_t use =
        *path != our_path ? uses.find(std::uint64_t{thread->number} << 32 | lock, *path) : 0;
    LockStats* const elsewhere = &(*path == our_path ? our_uses : dropped_uses)[thread->number];
    if (!is_known) site = {address, caller, nullptr, &all_locks[lock].value, 1, 1, 0};
    site.use = use != 0 ? &uses[use].value : elsewhere;
  }
  set_countdown(site, now);
  errno = error;
  return {address, site.use, site.lock, site.countdown, 0};
}

void start_timing(Hold& hold) { hold.since = precise_now(); }

void account_hold(const Hold& hold) {
  const std::int64_t now = precise_now();
  const std::int64_t blame = hold.lock->has_waiters() ? hold.lock->take_blame(now) : 0;
  if (!is_measured()) return;
  if (hold.weight != 0)
    hold.use->hold_ns.add(std::max<std::int64_t>(0, now - hold.since - clock_cost) * hold.weight);
  hold.use->blamed_ns.add(blame);
}

Wait::Wait(const Hold& hold) : use_(*hold.use), lock_(*hold.lock), since_(precise_now()) {
  lock_.begin_wait(since_);
}

Wait::~Wait() {
  const std::int64_t now = precise_now();
  lock_.end_wait(now);
  if (!is_measured()) return;
  use_.contended.add(1);
  use_.wait_ns.add(now - since_);
}

}  // namespace rankfit::collectors::locks
