#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>

namespace rankfit::runtime {

/// When the ranks record their events. They agree without a message, because a stretch begins whenever the
/// time of day is a multiple of a period. The period is a power of two that doubles as the run goes on, so a
/// rank that is late to double it still has all the stretches that the others keep.
class StretchSchedule {
 public:
  /// A larger job is not replayed, since that would take longer than its search may.
  static constexpr int most_ranks = 16384;

  /// Times are nanoseconds of the time of day.
  constexpr StretchSchedule(int ranks, std::int64_t start)
      : capacity_(std::clamp<std::size_t>(events_in_a_job / ranks, fewest_events, most_events)),
        stretches_(std::clamp<std::size_t>(capacity_ / usual_stretch, 2, most_stretches)),
        start_(start) {}

  static constexpr std::size_t most_stretches = 8;

  std::int64_t start() const { return start_; }

  /// In events, for the whole rank and for one stretch.
  std::size_t capacity() const { return capacity_; }
  std::size_t quota() const { return capacity_ / stretches_; }

  /// The shortest that leaves no more stretches up to this time than there is room for.
  std::int64_t period_at(std::int64_t time) const {
    std::int64_t period = shortest_period;
    while (time / period - start_ / period > static_cast<std::int64_t>(stretches_)) period *= 2;
    return period;
  }

  std::int64_t last_boundary(std::int64_t time) const { return time / period_at(time) * period_at(time); }

  std::int64_t next_boundary(std::int64_t time) const {
    do {
      time = last_boundary(time) + period_at(time);
    } while (time != last_boundary(time));
    return time;
  }

 private:
  static constexpr std::size_t events_in_a_job = 1 << 18;
  static constexpr std::size_t fewest_events = 384;
  static constexpr std::size_t most_events = 4096;
  static constexpr std::size_t usual_stretch = 512;
  static constexpr std::int64_t shortest_period = 1 << 26;

  std::size_t capacity_;
  std::size_t stretches_;
  std::int64_t start_;
};

}  // namespace rankfit::runtime
