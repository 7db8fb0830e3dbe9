#include "profiler/runtime/counting/sampler.hpp"

#include <algorithm>
#include <mutex>
#include <random>
#include <utility>
#include <vector>

#include "profiler/runtime/counting/statistics.hpp"
#include "profiler/runtime/recording/periodic_thread.hpp"

namespace rankfit::runtime {
namespace {

using namespace std::chrono_literals;

constexpr Seconds review_interval = 200ms;
constexpr Seconds asleep = 24h;

/// Looks are spaced by this share of the run so far, which keeps the standard error under 1% of the length
/// of a run of some seconds.
constexpr double spacing = 1.0 / 2000;
constexpr Seconds closest_looks = 1ms;
constexpr Seconds widest_looks = 10ms;

class Sampler {
 public:
  void adopt(CallTotals& totals) {
    const std::unique_lock lock(mutex_, std::try_to_lock);  // a later call will ask again
    if (!lock || is_over_) return;
    if (!has_thread_) is_over_ = !(has_thread_ = thread_.start([this](Seconds now) { return tick(now); }));
    if (is_over_) return;
    watched_.push_back(&totals);
    totals.calls_at_review = 0;
    totals.is_sampled = true;
    if (std::exchange(is_awake_, true)) return;
    last_look_ = precise_now();
    thread_.wake();
  }

  void stop() {
    {
      const std::scoped_lock lock(mutex_);
      is_over_ = true;
    }
    thread_.stop();
  }

 private:
  Seconds tick(Seconds age) {
    const std::scoped_lock lock(mutex_);
    const std::int64_t now = precise_now();
    const std::int64_t elapsed = now - std::exchange(last_look_, now);
    bool is_busy = false;
    all_thread_stats().for_each([&](const ThreadStats& thread_stats) {
      CallTotals* call = thread_stats.timer.sampled_call();
      if (call != nullptr) call->sampled_ns.add(elapsed);
      is_busy = is_busy || call != nullptr;
    });
    if (age >= next_review_) {
      // One more round, for a call that began just as its function was given back.
      is_awake_ = is_busy || !watched_.empty();
      release_quiet_functions();
      next_review_ = age + review_interval;
    }
    if (!is_awake_) return age + asleep;
    // Uneven pauses cannot fall into step with the program.
    return age + std::clamp(age * spacing, closest_looks, widest_looks) *
                     std::uniform_real_distribution(0.75, 1.25)(random_);
  }

  void release_quiet_functions() {
    constexpr auto affordable =
        static_cast<std::uint64_t>(review_interval / 1ns / nanoseconds_per_timed_call / 2);
    std::erase_if(watched_, [](CallTotals* totals) {
      const std::uint64_t calls = totals->calls.get();
      const bool is_quiet = calls - std::exchange(totals->calls_at_review, calls) < affordable;
      if (is_quiet) totals->is_sampled = false;
      return is_quiet;
    });
  }

  std::mutex mutex_;
  std::vector<CallTotals*> watched_;
  PeriodicThread thread_;
  std::minstd_rand random_;
  std::int64_t last_look_ = 0;
  Seconds next_review_{0};
  bool has_thread_ = false;
  bool is_awake_ = false;
  bool is_over_ = false;
};

Sampler& sampler() {
  static auto& only = *new Sampler;  // programs call MPI from destructors, too
  return only;
}

}  // namespace

void start_sampling(CallTotals& totals) noexcept try {
  sampler().adopt(totals);
} catch (const std::exception&) {
  return;  // the calls stay timed
}

void stop_sampling() { sampler().stop(); }

}  // namespace rankfit::runtime
