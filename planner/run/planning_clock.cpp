#include "planner/run/planning_clock.hpp"

#include <algorithm>
#include <condition_variable>

namespace rankfit {

void PlanningClock::restart(double seconds_before) {
  const std::scoped_lock lock(mutex_);
  seconds_before_ = seconds_before;
  start_ = Clock::now();
}

double PlanningClock::seconds() const {
  const std::scoped_lock lock(mutex_);
  return seconds_locked();
}

double PlanningClock::seconds_locked() const {
  const double wall = std::chrono::duration<double>(Clock::now() - start_).count();
  if (!cpu_start_) return seconds_before_ + wall;
  return seconds_before_ + std::min(wall, static_cast<double>(std::clock() - *cpu_start_) / CLOCKS_PER_SEC);
}

void PlanningClock::count_from_now(std::optional<std::clock_t> cpu_start) {
  const std::scoped_lock lock(mutex_);
  seconds_before_ = seconds_locked();
  start_ = Clock::now();
  cpu_start_ = cpu_start;
}

void PlanningClock::set_alarm(double limit, std::function<void()> alarm) {
  watcher_ = std::jthread([this, limit, alarm = std::move(alarm)](const std::stop_token& stop) {
    std::condition_variable_any stopped;
    std::unique_lock lock(mutex_);
    // The clock is never ahead of the real time, but may fall behind.
    for (double left = 0; (left = limit - seconds_locked()) > 0;) {
      stopped.wait_for(lock, stop, std::chrono::duration<double>(std::max(left, 0.01)), [] { return false; });
      if (stop.stop_requested()) return;
    }
    alarm();
  });
}

}  // namespace rankfit
