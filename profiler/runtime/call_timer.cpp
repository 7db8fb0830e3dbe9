#include "profiler/runtime/call_timer.hpp"

#include <algorithm>
#include <array>
#include <cmath>

namespace rankfit::runtime {
namespace {

constexpr std::int64_t calls_per_sample = 64;
/// A function may have one call timed in each such stretch, and may save that right up for a burst.
constexpr std::int64_t nanoseconds_per_timed_call = 50'000;
constexpr std::int64_t longest_saving = 2048 * nanoseconds_per_timed_call;
/// A call that ends this soon after the last precise reading is short, whether or not it was timed.
constexpr std::int64_t short_span = 200'000;

std::int64_t clock_cost = 0;

}  // namespace

void CallTimer::calibrate() {
  std::array<std::int64_t, 255> costs{};
  for (std::int64_t& cost : costs) {
    const std::int64_t before = precise_now();
    cost = precise_now() - before;
  }
  std::ranges::sort(costs);
  clock_cost = costs[costs.size() / 2];
}

/// Geometric, so that every call has the same chance, whatever rhythm the program has.
std::uint32_t CallTimer::draw_gap() {
  random_ = random_ * 6364136223846793005 + 1442695040888963407;
  const double fraction = static_cast<double>((random_ >> 11) + 1) * 0x1p-53;
  return static_cast<std::uint32_t>(std::log(fraction) / std::log1p(-1.0 / calls_per_sample));
}

void CallTimer::settle(CallTotals& totals, Start start, std::int64_t now) {
  const bool is_short = now - last_reading_ < short_span;
  last_reading_ = now;
  if (start.precise != 0) {
    const std::int64_t duration = std::max<std::int64_t>(0, now - start.precise - clock_cost);
    totals.nanoseconds.add(is_short && totals.sampling ? duration * calls_per_sample : duration);
  } else if (!is_short) {
    // Ticks fall into a call in proportion to its length, so this is right on average.
    totals.nanoseconds.add(coarse_now() - start.coarse);
  }
  totals.paid_until = std::clamp(totals.paid_until, now - longest_saving, now) + nanoseconds_per_timed_call;
  totals.sampling = totals.paid_until > now;
  totals.untimed_left = totals.sampling ? draw_gap() : 0;
}

}  // namespace rankfit::runtime
