#include "profiler/format/events/traced_rank.hpp"

#include <algorithm>
#include <utility>

#include "core/statistics/random.hpp"

namespace rankfit {
namespace {

/// The same at both ends of a message.
std::uint32_t number_of(const TracedRank::Envelope& envelope, std::uint32_t earlier) {
  return static_cast<std::uint32_t>(Random::derive(envelope.communicator, envelope.tag)) + earlier;
}

}  // namespace

void TracedRank::see(std::int64_t time) {
  if (!begin_) restart(time);
  if (!has_stopped_)
    load_.wall_seconds = std::max(load_.wall_seconds, 1e-9 * static_cast<double>(time - *begin_));
}

void TracedRank::restart(std::int64_t time) {
  *this = TracedRank(load_.rank, sampling_);
  begin_ = last_call_end_ = time;
  is_recording_ = sampling_.starts.empty();
  if (is_recording_) stretches_.push_back({load_.rank, time, std::nullopt, true, false});
}

void TracedRank::start_or_end_stretch(std::int64_t time) {
  const bool is_due = next_start_ < sampling_.starts.size() && time >= sampling_.starts[next_start_];
  if (is_recording_ && (is_due || stretches_.back().events.size() >= sampling_.most_events)) {
    stretches_.back().end = is_due ? sampling_.starts[next_start_] : time;
    is_recording_ = false;
    pending_.clear();
  }
  if (!is_due) return;
  next_start_ = std::ranges::upper_bound(sampling_.starts, time) - sampling_.starts.begin();
  stretches_.push_back({load_.rank, sampling_.starts[next_start_ - 1], std::nullopt, false, false});
  is_recording_ = true;
}

void TracedRank::enter_call(std::int64_t time) {
  if (depth_++ > 0 || has_stopped_) return;
  call_start_ = std::max(time, last_call_end_);
  computing_ += call_start_ - last_call_end_;
  has_posted_ = false;
  start_or_end_stretch(call_start_);
}

void TracedRank::leave_call(std::int64_t time) {
  constexpr std::int64_t shortest_other_call = 5000;
  if (depth_ == 0 || --depth_ > 0 || has_stopped_) return;
  last_call_end_ = std::max(time, call_start_);
  load_.mpi_seconds += 1e-9 * static_cast<double>(last_call_end_ - call_start_);
  if (completed_.empty() && !has_posted_ && last_call_end_ - call_start_ > shortest_other_call)
    add({schema::EventKind::other}, last_call_end_);
  for (const std::optional<std::size_t> post : std::exchange(completed_, {})) {
    if (!is_recording_) break;
    const std::size_t position = stretches_.back().events.size();
    add({.kind = schema::EventKind::wait,
         .number = static_cast<std::uint32_t>(post ? position - *post : position + 1),
         .amount = 1},
        last_call_end_);
  }
}

std::size_t TracedRank::add(RankEvent event, std::int64_t time) {
  event.time = time;
  event.computing_ns = std::exchange(computing_, 0);
  has_posted_ = true;
  if (!is_recording_) return 0;
  stretches_.back().events.push_back(event);
  return stretches_.back().events.size() - 1;
}

void TracedRank::send(Envelope envelope, std::uint64_t bytes, Request request) {
  const std::uint32_t number = number_of(envelope, sent_[envelope]++);
  if (!is_listening()) return;
  const std::size_t position = add({.kind = schema::EventKind::send,
                                    .peer = static_cast<std::int32_t>(envelope.peer.value),
                                    .number = number,
                                    .amount = bytes},
                                   call_start_);
  if (request) return void(pending_[*request] = position);
  completed_.emplace_back(position);
}

void TracedRank::post(std::uint64_t request) {
  if (is_listening())
    pending_[request] = add({.kind = schema::EventKind::receive, .peer = schema::any}, call_start_);
}

void TracedRank::receive(Envelope envelope, Request request) {
  const std::uint32_t number = number_of(envelope, received_[envelope]++);
  if (!is_listening()) return;
  if (request) {
    complete(*request);
  } else {
    completed_.emplace_back(add({schema::EventKind::receive}, call_start_));
  }
  if (!completed_.back()) return;
  RankEvent& event = stretches_.back().events[*completed_.back()];
  if (event.kind != schema::EventKind::receive) return;
  event.peer = static_cast<std::int32_t>(envelope.peer.value);
  event.number = number;
}

void TracedRank::complete(std::uint64_t request) {
  if (!is_listening()) return;
  const auto posted = pending_.extract(request);
  completed_.push_back(posted ? std::optional(posted.mapped()) : std::nullopt);
}

void TracedRank::collective(RankEvent call, std::optional<RankEvent> block) {
  call.number = collectives_[call.communicator]++;
  if (!is_listening()) return;
  completed_.emplace_back(add(call, call_start_));
  if (block) add(*block, call_start_);
}

}  // namespace rankfit
