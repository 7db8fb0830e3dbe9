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
};

/// By the step before, and the return address.
constinit SharedTable<Step, 1 << 16> steps;

/// The first step has no other before it, so its key is apart from those of all others.
std::uint64_t first_key() { return std::uint64_t{1} << 32 | unloaded_modules(); }

Address word_at(Address slot) { return *reinterpret_cast<const Address*>(slot); }  // NOLINT(*-int-to-ptr)

Path recognised(const char* name, Address base) {
  for (std::uint32_t number = steps.find_existing(first_key(), reinterpret_cast<Address>(name));
       number != 0;) {
    const Step& step = steps[number].value;
    const std::uint32_t next = step.next_slot.load(std::memory_order_relaxed);
    if (next == 0) return step.path.load(std::memory_order_relaxed);
    if (next == Step::varies || base + next >= thread_context.stack_top) break;
    number = steps.find_existing(number, word_at(base + next));
  }
  return 0;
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
  if (number != 0) steps[number].value.path = path;
  return path;
}

}  // namespace

[[gnu::noinline]] Path path_of_frequent_call(const char* name) {
  const auto base = reinterpret_cast<Address>(__builtin_frame_address(0));
  Path path = has_room_to_unwind() ? recognised(name, base) : 0;
  if (path == 0) path = learned(name, base);
  // A tail call would give up the frame that the base is in.
  std::atomic_signal_fence(std::memory_order_seq_cst);
  return path;
}

}  // namespace rankfit::collectors
