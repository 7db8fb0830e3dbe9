#pragma once

#include <algorithm>
#include <chrono>
#include <ctime>

namespace rankfit {

/// Counts the time that planning takes from its limit, with the reading.
class PlanningClock {
 public:
  explicit PlanningClock(double seconds_before = 0) : offset_(seconds_before) {}

  double seconds() const { return offset_ + std::chrono::duration<double>(Clock::now() - start_).count(); }

  /// Counts only the CPU time of a step that waits for the launcher, or a slow one would leave none for the
  /// search.
  template <class Step>
  auto without_waits(const Step& step) {
    const double before = seconds();
    const std::clock_t cpu_before = std::clock();
    auto result = step();
    const double cpu = static_cast<double>(std::clock() - cpu_before) / CLOCKS_PER_SEC;
    offset_ -= std::max(0.0, seconds() - before - cpu);
    return result;
  }

 private:
  using Clock = std::chrono::steady_clock;

  double offset_;
  Clock::time_point start_ = Clock::now();
};

}  // namespace rankfit
