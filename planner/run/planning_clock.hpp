#pragma once

#include <chrono>
#include <ctime>
#include <functional>
#include <mutex>
#include <optional>
#include <thread>

namespace rankfit {

/// Counts the time that planning takes from its limit, with the reading.
class PlanningClock {
 public:
  void restart(double seconds_before = 0);
  double seconds() const;

  /// Counts only the CPU time of a step that waits for the launcher, or a slow one would leave none for the
  /// search.
  template <class Step>
  auto without_waits(const Step& step) {
    const Wait wait(*this);
    return step();
  }

  /// Has another thread call `alarm` once the clock shows `limit` seconds.
  void set_alarm(double limit, std::function<void()> alarm);
  void clear_alarm() { watcher_ = {}; }

 private:
  using Clock = std::chrono::steady_clock;

  struct Wait {
    explicit Wait(PlanningClock& owner) : clock(owner) { clock.count_from_now(std::clock()); }
    ~Wait() { clock.count_from_now(std::nullopt); }
    Wait(const Wait&) = delete;
    Wait& operator=(const Wait&) = delete;

    PlanningClock& clock;
  };

  double seconds_locked() const;
  void count_from_now(std::optional<std::clock_t> cpu_start);

  mutable std::mutex mutex_;
  double seconds_before_ = 0;
  Clock::time_point start_ = Clock::now();
  std::optional<std::clock_t> cpu_start_;  // during a wait
  std::jthread watcher_;
};

}  // namespace rankfit
