#pragma once

#include <array>
#include <atomic>
#include <cstdint>
#include <memory>
#include <span>
#include <unordered_map>

#include "profiler/format/schema.hpp"
#include "profiler/runtime/counting/phases.hpp"
#include "profiler/runtime/counting/stretch_schedule.hpp"

namespace rankfit::runtime {

using schema::EventKind;

/// What an MPI call did. docs/profile-format.md says which kind has which fields.
struct Event {
  EventKind kind;
  std::int8_t lane = 0;
  std::uint16_t number = 0;  // among the messages of its lane, or the collectives of its communicator
  int peer = 0;              // or the root
  std::uint64_t amount = 0;  // bytes, or how many events a wait completes
  const char* operation = nullptr;
  std::uint32_t communicator = 0;
  int members = 0;
  int position = 0;
};

struct LoggedEvent {
  Event event;
  bool starts_call;
  std::int64_t time;          // of day, at the end of a wait or of another call, and else at the call's start
  std::int64_t computing_ns;  // since the previous event
  const Phase* phase;
};

/// A sample of one rank's MPI calls in their order, in a fixed space. It holds the whole run if that fits,
/// and else a stretch from each boundary of the schedule. Only one thread may call MPI.
class EventLog {
 public:
  using Handle = std::uintptr_t;

  /// Events from `first` on, which are all that the rank did from `begin` to `end`.
  struct Stretch {
    std::int64_t boundary;
    std::int64_t begin;
    std::int64_t end;
    std::size_t first;
  };
  static constexpr std::int64_t end_of_run = INT64_MAX;

  /// Null for a job that is too small or too large to replay.
  static EventLog* instance() { return instance_; }
  static void start(int ranks);

  /// While this is false, a call need not look at the log.
  static bool wants_calls() { return opens_at_.load(std::memory_order_relaxed) != 0; }

  /// The order of several threads' calls cannot be replayed.
  static void abandon() noexcept { is_abandoned_ = true; }
  static bool is_abandoned() { return is_abandoned_.load(std::memory_order_relaxed); }

  /// After a wildcard or a cancellation, a receive's number no longer says which message it gets.
  static void lose_receive_numbers() { has_receive_numbers_.store(false, std::memory_order_relaxed); }
  static bool has_receive_numbers() { return has_receive_numbers_; }

  /// If this returns true, the call's events are to be added, and `end_call` is to follow.
  bool begin_call() noexcept;
  void add(const Event& event) noexcept;
  /// Leaves the events since the last request to this one. Any others are complete when their call ends.
  void post(Handle request) noexcept;
  void complete(Handle request) noexcept;
  /// The time of a poll that found nothing is part of the wait that follows.
  enum class Call { plain, poll };
  void end_call(Call call) noexcept;

  /// For a helper thread: readies the log for a boundary that is near. Returns the nanoseconds until it is to
  /// be called again.
  std::int64_t look_ahead();

  void finish() noexcept;

  std::int64_t start_time() const { return schedule_.start(); }

  /// Any thread or signal handler may read. It gets nothing while the log is being thinned.
  template <class Visit>
  void for_each_stretch(Visit visit) {
    if (is_abandoned() || is_locked_.exchange(true)) return;
    const std::int64_t now = time_of_day();
    const std::int64_t last_end = last_end_;
    const std::size_t size = size_;
    for (std::size_t i = 0; i < stretch_count_; ++i) {
      Stretch stretch = stretches_[i];
      const bool is_last = i + 1 == stretch_count_;
      if (is_last) stretch.end = last_end == 0 ? now : last_end;
      visit(stretch,
            std::span<const LoggedEvent>(&events_[stretch.first],
                                         (is_last ? size : stretches_[i + 1].first) - stretch.first));
    }
    is_locked_ = false;
  }

 private:
  struct Posted {
    std::size_t first;
    std::size_t count;
  };
  struct Free {
    void operator()(LoggedEvent* events) const { ::operator delete(events); }
  };

  EventLog(int ranks, std::int64_t clock_offset);

  std::int64_t time_of_day() const;
  bool is_open() const { return last_end_.load(std::memory_order_relaxed) == 0; }
  bool open(std::int64_t begin);
  void close(std::int64_t end);
  void rest(std::int64_t now);
  void thin_out(std::int64_t period);
  void add_wait(Posted posted);

  static inline EventLog* instance_ = nullptr;
  static inline std::atomic<std::int64_t> opens_at_ =
      0;  // 0 from the end of a stretch until the next is near
  static inline std::atomic<bool> is_abandoned_ = false;
  static inline std::atomic<bool> has_receive_numbers_ = true;

  std::int64_t clock_offset_;  // the time of day may be set, so it is read only once
  StretchSchedule schedule_;
  std::unique_ptr<LoggedEvent[], Free>
      events_;                         // untouched until used, so that a quiet rank has no pages for them
  std::atomic<std::size_t> size_ = 0;  // those of finished calls

  std::atomic<bool> is_locked_ = false;  // for the stretches, and for moving events
  std::array<Stretch, StretchSchedule::most_stretches + 1> stretches_{};
  std::size_t stretch_count_ = 1;
  std::atomic<std::int64_t> last_end_ = 0;  // of the last stretch; 0 while it is open

  // Of the open stretch.
  std::size_t limit_;
  std::size_t calls_left_;
  std::int64_t next_boundary_ = end_of_run;
  std::unordered_map<Handle, Posted> posted_;

  // Of the present call.
  std::size_t staged_end_ = 0;
  std::size_t first_unposted_ = 0;
  bool has_overflowed_ = false;
  std::int64_t call_begin_ = 0;

  std::int64_t last_call_end_;
  std::int64_t computing_ns_ = 0;
  bool follows_poll_ = false;

  std::int64_t announced_ = 0;  // the boundary that the helper is to ready the log for
};

}  // namespace rankfit::runtime
