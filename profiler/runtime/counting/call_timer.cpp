#include "profiler/runtime/counting/call_timer.hpp"

#include <algorithm>

#include "profiler/runtime/counting/sampler.hpp"

namespace rankfit::runtime {

CallTimer::Timed::Timed(CallTimer& timer, CallTotals& totals) : timer_(timer), totals_(totals) {
  totals.calls.add(1);
  timer.started_at_.store(precise_now(), std::memory_order_relaxed);
  timer.timed_call_.store(&totals, std::memory_order_release);
}

CallTimer::Timed::~Timed() {
  constexpr std::int64_t longest_saving = 4096 * nanoseconds_per_timed_call;  // for a burst of calls
  const std::int64_t now = precise_now();
  timer_.timed_call_.store(nullptr, std::memory_order_relaxed);
  totals_.timed_ns.add(now - timer_.started_at_.load(std::memory_order_relaxed));
  if (const TraceHooks* trace = tracer) {
    trace->note_call(totals_.name, timer_.started_at_, now);
    return;
  }
  totals_.paid_until = std::clamp(totals_.paid_until, now - longest_saving, now) + nanoseconds_per_timed_call;
  if (totals_.paid_until > now && !totals_.is_sampled) start_sampling(totals_);
}

std::uint64_t CallTimer::nanoseconds_in(const CallTotals& call) const {
  const std::uint64_t past = call.timed_ns.get() + call.sampled_ns.get();
  return past + (timed_call_ == &call ? std::max<std::int64_t>(0, precise_now() - started_at_) : 0);
}

}  // namespace rankfit::runtime
