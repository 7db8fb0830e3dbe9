#include "profiler/runtime/counting/event_log.hpp"

#include <algorithm>
#include <chrono>
#include <new>
#include <utility>

#include "profiler/runtime/counting/call_timer.hpp"

namespace rankfit::runtime {
namespace {

/// The helper may have to wait for a CPU, so it readies the log this long before a boundary.
constexpr std::int64_t lead_ns = 5'000'000;
/// Polls add no events, but each takes two readings of the clock.
constexpr std::size_t calls_for_each_event = 32;
/// A shorter pause after a poll is the loop around it.
constexpr std::int64_t longest_spin_ns = 2000;
constexpr std::int64_t shortest_other_call_ns = 5000;

}  // namespace

void EventLog::start(int ranks) {
  if (ranks < 2 || ranks > StretchSchedule::most_ranks) return;
  const std::chrono::nanoseconds now = std::chrono::system_clock::now().time_since_epoch();
  instance_ = new EventLog(ranks, now.count() - precise_now());
  opens_at_ = instance_->start_time();
}

EventLog::EventLog(int ranks, std::int64_t clock_offset)
    : clock_offset_(clock_offset),
      schedule_(ranks, time_of_day()),
      events_(static_cast<LoggedEvent*>(::operator new(schedule_.capacity() * sizeof(LoggedEvent)))),
      limit_(schedule_.capacity()),
      calls_left_(calls_for_each_event * limit_),
      last_call_end_(schedule_.start()) {
  stretches_[0] = {schedule_.start(), schedule_.start(), 0, 0};
}

std::int64_t EventLog::time_of_day() const { return precise_now() + clock_offset_; }

bool EventLog::begin_call() noexcept {
  if (is_abandoned()) return opens_at_ = 0, false;
  const std::int64_t now = time_of_day();
  const bool was_open = is_open();
  if (!was_open && now < opens_at_) return false;
  if (!was_open && !open(opens_at_)) return rest(now), false;
  if (now >= next_boundary_) {
    const std::int64_t boundary = schedule_.last_boundary(now);
    close(boundary);
    if (!open(boundary)) return rest(now), false;
  }
  call_begin_ = time_of_day();
  const std::int64_t pause = now - last_call_end_;
  if (!was_open) computing_ns_ = 0;
  if (was_open && (!follows_poll_ || pause > longest_spin_ns)) computing_ns_ += pause;
  staged_end_ = first_unposted_ = size_.load(std::memory_order_relaxed);
  has_overflowed_ = false;
  return true;
}

void EventLog::add(const Event& event) noexcept {
  has_overflowed_ = has_overflowed_ || staged_end_ == limit_;
  if (!has_overflowed_)
    new (&events_[staged_end_++]) LoggedEvent{event, false, call_begin_, 0, &current_phase()};
}

void EventLog::post(Handle request) noexcept try {
  posted_[request] = {first_unposted_, staged_end_ - first_unposted_};
  first_unposted_ = staged_end_;
} catch (const std::bad_alloc&) {
  abandon();
}

void EventLog::complete(Handle request) noexcept {
  const auto found = posted_.find(request);
  if (found != posted_.end()) add_wait(std::exchange(found->second, {}));
}

/// A wait names its events by how far back they begin. Those in a row share one.
void EventLog::add_wait(Posted posted) {
  if (posted.count == 0) return;
  Event* last =
      staged_end_ > size_.load(std::memory_order_relaxed) ? &events_[staged_end_ - 1].event : nullptr;
  if (last != nullptr && last->kind == EventKind::wait &&
      staged_end_ - 1 - last->number + last->amount == posted.first) {
    last->amount += posted.count;
  } else {
    add({.kind = EventKind::wait,
         .number = static_cast<std::uint16_t>(staged_end_ - posted.first),
         .amount = posted.count});
  }
  first_unposted_ = staged_end_;
}

void EventLog::end_call(Call call) noexcept {
  const std::int64_t now = last_call_end_ = time_of_day();
  const std::size_t first = size_.load(std::memory_order_relaxed);
  add_wait({first_unposted_, staged_end_ - first_unposted_});
  follows_poll_ = call == Call::poll && staged_end_ == first;
  if (call == Call::plain && staged_end_ == first && now - call_begin_ >= shortest_other_call_ns)
    add({.kind = EventKind::other});
  if (has_overflowed_ || --calls_left_ == 0) return close(call_begin_), rest(now);
  if (staged_end_ == first) return;
  events_[first].starts_call = true;
  events_[first].computing_ns = std::exchange(computing_ns_, 0);
  for (LoggedEvent& logged : std::span(&events_[first], staged_end_ - first)) {
    if (logged.event.kind == EventKind::wait || logged.event.kind == EventKind::other) logged.time = now;
  }
  size_.store(staged_end_, std::memory_order_release);
}

void EventLog::finish() noexcept {
  if (!wants_calls() || !begin_call()) return;
  add({.kind = EventKind::other});  // it carries the last computing
  first_unposted_ = staged_end_;
  end_call(Call::plain);
  if (is_open()) close(end_of_run);
  opens_at_ = 0;
}

bool EventLog::open(std::int64_t begin) {
  const std::int64_t boundary = schedule_.last_boundary(begin);
  if (is_locked_.exchange(true)) return false;
  const bool is_new = boundary > stretches_[stretch_count_ - 1].boundary && boundary >= last_end_;
  if (is_new) {
    thin_out(schedule_.period_at(begin));
    stretches_[stretch_count_++] = {boundary, begin, 0, size_};
    limit_ = std::min(size_ + schedule_.quota(), schedule_.capacity());
    calls_left_ = calls_for_each_event * schedule_.quota();
    next_boundary_ = schedule_.next_boundary(begin);
    last_end_ = 0;
  }
  is_locked_ = false;
  return is_new;
}

void EventLog::close(std::int64_t end) {
  last_end_ = end;
  posted_.clear();
}

/// The helper has passed over a boundary that is this near, since the log was still open.
void EventLog::rest(std::int64_t now) {
  const std::int64_t next = schedule_.next_boundary(now);
  opens_at_ = next - now <= lead_ns ? next : 0;
}

/// Keeps a quota of whole calls from each multiple of the period.
void EventLog::thin_out(std::int64_t period) {
  stretches_[stretch_count_ - 1].end = last_end_;
  const auto earlier = stretches_;
  const std::size_t earlier_count = std::exchange(stretch_count_, 0);
  LoggedEvent* kept = events_.get();
  for (std::size_t i = 0; i < earlier_count; ++i) {
    const Stretch& stretch = earlier[i];
    LoggedEvent* next = &events_[stretch.first];
    LoggedEvent* const end = &events_[i + 1 == earlier_count ? size_.load() : earlier[i + 1].first];
    const auto first_call_from = [&](std::int64_t time) {
      return std::find_if(next, end,
                          [&](const LoggedEvent& one) { return one.starts_call && one.time >= time; });
    };
    for (std::int64_t boundary = (stretch.boundary + period - 1) / period * period;
         boundary < stretch.end && stretch_count_ < StretchSchedule::most_stretches; boundary += period) {
      next = first_call_from(boundary);
      LoggedEvent* last = first_call_from(boundary + period);
      std::int64_t until = std::min(stretch.end, boundary + period);
      if (static_cast<std::size_t>(last - next) > schedule_.quota()) {
        for (last = next + schedule_.quota(); !last->starts_call;) --last;
        until = last->time;
      }
      stretches_[stretch_count_++] = {boundary, std::max(boundary, stretch.begin), until,
                                      static_cast<std::size_t>(kept - events_.get())};
      for (; next != last; ++next) *kept++ = *next;
    }
  }
  size_ = kept - events_.get();
}

std::int64_t EventLog::look_ahead() {
  const std::int64_t now = time_of_day();
  if (announced_ == 0) announced_ = schedule_.next_boundary(now);
  if (announced_ - now <= lead_ns) {
    if (std::int64_t resting = 0; !is_abandoned())
      opens_at_.compare_exchange_strong(resting, std::max(announced_, now));
    announced_ = schedule_.next_boundary(std::max(announced_, now));
  }
  return announced_ - lead_ns - now;
}

}  // namespace rankfit::runtime
