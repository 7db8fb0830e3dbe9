#include <cerrno>

#include "profiler/collectors/common/collector.hpp"
#include "profiler/collectors/common/shared_table.hpp"

// Unwinding takes microseconds. But a function keeps its return address at the same place in its frame each
// time, so a path that has been unwound once is recognised by reading those few words of the stack.
namespace rankfit::collectors {
namespace {

/// The return addresses so far lead to another such word, or they are those of a whole path.
struct Step {
  static constexpr std::uint32_t varies = UINT32_MAX;  // a frame's size does, as with alloca

  std::atomic<std::uint32_t> next_slot;  // from the base
  std::atomic<Path> path;
  std::atomic<std::uint32_t>
      frames_from_python;  // the innermost of its frames and those under it; 0 without Python
};

/// By the step before, and the return address.
constinit SharedTable<Step, 1 << 16> steps;

/// The first step has no other before it, so its key is apart from those of all others.
std::uint64_t first_key() { return std::uint64_t{1} << 32 | unloaded_modules(); }

Address word_at(Address slot) { return *reinterpret_cast<const Address*>(slot); }  // NOLINT(*-int-to-ptr)

/// The steps of a path in one piece, since following them through the table takes ten times as long.
struct RecentPath {
  [[gnu::always_inline]] bool matches(const char* call, Address call_base) const {
    if (name != call || base != call_base || unloaded != unloaded_modules()) return false;
    Address differences = 0;
    for (const auto& [slot, word] : std::span(words).first(size)) differences |= word_at(slot) ^ word;
    return differences == 0;
  }

  const char* name;
  Address base;
  const Step* last;
  std::uint32_t unloaded;
  std::uint32_t size;
  std::array<std::pair<Address, Address>, 30> words;  // a slot, and the return address in it
};

struct RecentPaths {
  std::array<RecentPath, 4> paths;
  std::size_t replaced;
  std::array<std::uint8_t, 64> latest;  // by a hash of the name
};
constinit std::array<RecentPaths, most_threads> recent_paths{};

/// Fills `found` as far as it has room.
const Step* last_step(const char* name, Address base, RecentPath& found) {
  found.size = 0;
  for (std::uint32_t number = steps.find_existing(first_key(), reinterpret_cast<Address>(name)); number != 0;
       ++found.size) {
    const Step& step = steps[number].value;
    const std::uint32_t next = step.next_slot.load(std::memory_order_relaxed);
    if (next == 0) return step.path.load(std::memory_order_acquire) != 0 ? &step : nullptr;
    if (next == Step::varies || base + next >= thread_context.stack_top) break;
    if (found.size < found.words.size()) found.words[found.size] = {base + next, word_at(base + next)};
    number = steps.find_existing(number, word_at(base + next));
  }
  return nullptr;
}

Path path_of_step(const Step& step) {
  const std::uint32_t frames = step.frames_from_python.load(std::memory_order_relaxed);
  const Path path = step.path.load(std::memory_order_relaxed);
  return frames == 0 ? path : path_under_python(path, frames - 1);
}

[[gnu::noinline]] Path recognised_slowly(const char* name, Address base, RecentPaths& recent,
                                         std::uint8_t& latest) {
  for (std::size_t i = 0; i < recent.paths.size(); ++i) {
    if (recent.paths[i].matches(name, base))
      return latest = static_cast<std::uint8_t>(i), path_of_step(*recent.paths[i].last);
  }
  latest = static_cast<std::uint8_t>(recent.replaced++ % recent.paths.size());
  RecentPath& found = recent.paths[latest];
  found.name = nullptr;
  found.base = base;
  found.unloaded = unloaded_modules();
  if ((found.last = last_step(name, base, found)) == nullptr) return 0;
  if (found.size <= found.words.size()) found.name = name;
  return path_of_step(*found.last);
}

Path recognised(const char* name, Address base, RecentPaths& recent) {
  std::uint8_t& latest = recent.latest[reinterpret_cast<Address>(name) * 0x9e3779b97f4a7c15U >> 58];
  const RecentPath& likely = recent.paths[latest];
  return likely.matches(name, base) ? path_of_step(*likely.last)
                                    : recognised_slowly(name, base, recent, latest);
}

[[gnu::noinline]] Path learned(const char* name, Address base) {
  const int error = errno;
  ucontext_t context;
  ::getcontext(&context);
  ReturnSlots slots;
  const Path path = path_at(context, {name}, &slots);
  errno = error;
  std::uint32_t number =
      slots.has_all && slots.size > 0 ? steps.find(first_key(), reinterpret_cast<Address>(name)) : 0;
  for (const Address slot : std::span(slots.room).first(slots.size)) {
    if (slot <= base || number == 0) continue;
    const auto next = static_cast<std::uint32_t>(slot - base);
    std::atomic<std::uint32_t>& known = steps[number].value.next_slot;
    if (std::uint32_t earlier = 0; !known.compare_exchange_strong(earlier, next) && earlier != next)
      return known = Step::varies, path;
    number = steps.find(number, word_at(slot));
  }
  if (number == 0) return path;
  if (slots.frames_under_python) steps[number].value.frames_from_python = *slots.frames_under_python + 1;
  steps[number].value.path = path;
  return path;
}

}  // namespace

[[gnu::noinline]] Path path_of_frequent_call(const char* name) {
  const auto base = reinterpret_cast<Address>(__builtin_frame_address(0));
  const ReentryGuard reentry_guard;
  const Thread* thread = thread_context.thread;
  Path path =
      thread != nullptr && has_room_to_unwind() ? recognised(name, base, recent_paths[thread->number]) : 0;
  if (path == 0) path = learned(name, base);
  // A tail call would give up the frame that the base is in.
  std::atomic_signal_fence(std::memory_order_seq_cst);
  return path;
}

}  // namespace rankfit::collectors
