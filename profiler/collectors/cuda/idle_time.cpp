#include "profiler/collectors/cuda/idle_time.hpp"

#include <algorithm>
#include <map>

#include "profiler/collectors/cuda/calls.hpp"
#include "profiler/runtime/counting/call_timer.hpp"

namespace rankfit::collectors::cuda {
namespace {

/// A kernel is reported when it has ended, and so after shorter ones that ran beside it.
constexpr std::int64_t longest_delay = 10'000'000'000;

/// A longer sample stands for a call that held the signal back, and is taken when that has ended.
constexpr std::int64_t longest_periodic_sample = 10'000'000;

struct WaitingSample {
  std::atomic<std::int64_t> time;  // 0 until it is written
  std::int64_t nanoseconds;
  Origin origin;
};

/// Twenty minutes of one thread's samples.
constinit std::array<WaitingSample, 1 << 18> ring{};
std::atomic<std::uint64_t> written = 0;
std::atomic<std::uint64_t> judged = 0;
std::atomic<bool> has_started = false;
std::atomic<std::int64_t> busy = 0;
std::atomic<std::int64_t> reported_until = 0;

/// The ends of intervals that do not overlap, by their starts. It is never destroyed, as CUPTI calls until
/// the exit.
std::map<std::int64_t, std::int64_t>& recent_work() {
  static auto& work = *new std::map<std::int64_t, std::int64_t>;
  return work;
}

/// The sum of the work that has left `recent_work`, until about each second.
std::map<std::int64_t, std::int64_t>& earlier_work() {
  static auto& sums = *new std::map<std::int64_t, std::int64_t>;
  return sums;
}

void forget(Interval interval) {
  constexpr std::int64_t resolution = 1'000'000'000;
  auto& sums = earlier_work();
  const std::int64_t sum = sums.empty() ? 0 : sums.rbegin()->second;
  if (sums.empty() || interval.begin > sums.rbegin()->first + resolution) sums[interval.begin] = sum;
  const std::int64_t end = std::max(interval.end, sums.rbegin()->first);
  if (sums.size() > 1 && end < std::next(sums.rbegin())->first + resolution)
    sums.erase(std::prev(sums.end()));
  sums[end] = sum + interval.end - interval.begin;
}

std::int64_t earlier_work_until(std::int64_t time) {
  const auto& sums = earlier_work();
  const auto after = sums.upper_bound(time);
  if (after == sums.begin()) return 0;
  const auto before = std::prev(after);
  if (after == sums.end()) return before->second;
  const double part =
      static_cast<double>(time - before->first) / static_cast<double>(after->first - before->first);
  return before->second +
         static_cast<std::int64_t>(part * static_cast<double>(after->second - before->second));
}

void blame(Origin origin, std::int64_t nanoseconds) {
  totals.add(schema::GpuWork::idle, "", origin, nanoseconds);
}

void add_interval(Interval interval) {
  auto& work = recent_work();
  auto next =
      work.empty() || interval.begin > work.rbegin()->first ? work.end() : work.upper_bound(interval.begin);
  if (next != work.begin() && std::prev(next)->second >= interval.begin) --next;
  std::int64_t known = 0;
  for (; next != work.end() && next->first <= interval.end; next = work.erase(next)) {
    interval = {std::min(interval.begin, next->first), std::max(interval.end, next->second)};
    known += next->second - next->first;
  }
  work.emplace_hint(next, interval.begin, interval.end);
  busy.fetch_add(interval.end - interval.begin - known, std::memory_order_relaxed);
}

std::int64_t overlap(Interval one, Interval other) {
  return std::max<std::int64_t>(0, std::min(one.end, other.end) - std::max(one.begin, other.begin));
}

std::int64_t busy_within(Interval span) {
  const auto& work = recent_work();
  std::int64_t sum = 0;
  for (auto later = work.upper_bound(span.end); later != work.begin() && (--later)->second > span.begin;)
    sum += overlap(span, {later->first, later->second});
  return sum + earlier_work_until(span.end) - earlier_work_until(span.begin);
}

std::int64_t idle_part(std::int64_t time, std::int64_t nanoseconds) {
  if (nanoseconds > longest_periodic_sample) return nanoseconds - busy_within({time - nanoseconds, time});
  return busy_within({time - 1, time}) == 0 ? nanoseconds : 0;
}

void judge_samples_before(std::int64_t horizon) {
  for (; judged < written; ++judged) {
    WaitingSample& sample = ring[judged % ring.size()];
    const std::int64_t time = sample.time.load(std::memory_order_acquire);
    if (time == 0 || time > horizon) break;
    if (const std::int64_t idle = idle_part(time, sample.nanoseconds); idle > 0) blame(sample.origin, idle);
    sample.time = 0;
  }
  for (auto& work = recent_work(); !work.empty() && work.begin()->second < horizon; work.erase(work.begin()))
    forget({work.begin()->first, work.begin()->second});
}

}  // namespace

void note_sample(const Thread& thread, std::int64_t time, std::int64_t nanoseconds, Path path) {
  if (!could_feed_gpu(thread)) return;
  for (std::uint64_t place = written; has_started && place - judged < ring.size();) {
    if (!written.compare_exchange_weak(place, place + 1)) continue;
    WaitingSample& sample = ring[place % ring.size()];
    sample.nanoseconds = nanoseconds;
    sample.origin = Origin::at(path);
    return sample.time.store(time, std::memory_order_release);
  }
  // If the ring is full, the GPU has reported nothing for that long.
  blame(Origin::at(path), nanoseconds);
}

void expect_gpu_work() {
  reported_until = runtime::precise_now();
  has_started = true;
}

void note_busy(std::span<const Interval> intervals) {
  if (intervals.empty()) return;
  std::ranges::for_each(intervals, add_interval);
  reported_until = recent_work().rbegin()->second;
  judge_samples_before(intervals.back().begin - longest_delay);
}

void blame_all_samples() { judge_samples_before(INT64_MAX); }

std::int64_t busy_ns() { return busy; }
std::int64_t unreported_ns() { return std::max<std::int64_t>(0, runtime::precise_now() - reported_until); }

}  // namespace rankfit::collectors::cuda
