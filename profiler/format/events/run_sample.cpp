#include "profiler/format/events/run_sample.hpp"

#include <algorithm>

#include "profiler/format/events/matching.hpp"

namespace rankfit {
namespace {

using schema::EventKind;
using Step = Stretch::Step;

/// In nanoseconds of the time of day.
struct TimeSpan {
  std::int64_t begin;
  std::int64_t end;
};

constexpr std::int64_t run_start = INT64_MIN;
constexpr std::int64_t run_end = INT64_MAX;

TimeSpan span_of(const RankEvents& record) {
  return {record.is_from_start ? run_start : record.begin, record.end.value_or(run_end)};
}

/// `records` are in order of time, and do not overlap.
std::vector<TimeSpan> within(std::span<const TimeSpan> spans, std::span<const RankEvents* const> records) {
  std::vector<TimeSpan> common;
  for (std::size_t i = 0, j = 0; i < spans.size() && j < records.size();) {
    const TimeSpan own = span_of(*records[j]);
    const TimeSpan both{std::max(spans[i].begin, own.begin), std::min(spans[i].end, own.end)};
    if (both.begin < both.end) common.push_back(both);
    ++(spans[i].end < own.end ? i : j);
  }
  return common;
}

StretchEvents events_in(TimeSpan span, std::span<const RankEvents* const> records) {
  const RankEvents& record =
      **std::ranges::find_if(records, [&](const RankEvents* one) { return span_of(*one).end >= span.end; });
  const std::span events(std::ranges::lower_bound(record.events, span.begin, {}, &RankEvent::time),
                         std::ranges::lower_bound(record.events, span.end, {}, &RankEvent::time));
  return {&record, events, std::vector(events.size(), StretchEvents::no_item)};
}

/// Turns the matched events of each rank into its steps.
class StepWriter {
 public:
  StepWriter(Stretch& stretch, std::int64_t origin) : stretch_(stretch), origin_(origin) {}

  void add_rank(const StretchEvents& rank, bool is_from_start) {
    // Before its first event in a later stretch, a rank may have been computing or waiting.
    const std::int64_t start = is_from_start         ? rank.record->begin
                               : rank.events.empty() ? origin_
                                                     : rank.events.front().time;
    stretch_.starts.push_back(seconds(start - origin_));
    stretch_.first_step.push_back(stretch_.steps.size());
    std::int64_t earlier = start;
    for (std::size_t i = 0; i < rank.events.size(); ++i) {
      const RankEvent& event = rank.events[i];
      const std::int64_t passed = event.time - std::exchange(earlier, event.time);
      const std::int64_t computing = std::min(event.computing_ns, passed);
      next_ = {.kind = Step::Kind::other_call,
               .counts = event.is_selected,
               .ends_call = false,
               .item = rank.items[i],
               .computing = static_cast<float>(seconds(computing)),
               .pause = 0,
               .time = static_cast<float>(seconds(event.time - origin_))};
      add_event(rank, i, static_cast<float>(seconds(passed - computing)));
      if (next_.computing > 0) add(Step::Kind::other_call);
      const bool has_more_waits = i + 1 < rank.events.size() && rank.events[i + 1].time == event.time &&
                                  rank.events[i + 1].kind == EventKind::wait;
      if (!has_more_waits && stretch_.steps.size() > stretch_.first_step.back())
        stretch_.steps.back().ends_call = true;
    }
  }

 private:
  static double seconds(std::int64_t nanoseconds) { return 1e-9 * static_cast<double>(nanoseconds); }

  void add(Step::Kind kind, float pause = 0) {
    next_.kind = kind;
    next_.pause = pause;
    stretch_.steps.push_back(next_);
    next_.computing = 0;
  }

  void add_event(const StretchEvents& rank, std::size_t index, float in_mpi) {
    const EventKind kind = rank.events[index].kind;
    if (kind == EventKind::other) return add(Step::Kind::other_call, in_mpi);
    if (kind == EventKind::wait) return add_wait(rank, index, in_mpi);
    if (rank.items[index] == StretchEvents::no_item) return;
    add(kind == EventKind::send      ? Step::Kind::send
        : kind == EventKind::receive ? Step::Kind::receive
                                     : Step::Kind::enter);
  }

  void add_wait(const StretchEvents& rank, std::size_t index, float in_mpi) {
    const auto [first, end] = rank.completed_by(index);
    bool is_matched = end - first == rank.events[index].amount;
    for (std::size_t i = first; i < end; ++i)
      is_matched =
          is_matched && (rank.items[i] != StretchEvents::no_item || rank.events[i].kind == EventKind::block);
    if (!is_matched) add(Step::Kind::unmatched, in_mpi);
    for (std::size_t i = first; i < end; ++i) {
      const EventKind kind = rank.events[i].kind;
      next_.item = rank.items[i];
      if (next_.item == StretchEvents::no_item) continue;
      add(kind == EventKind::send      ? Step::Kind::await_send
          : kind == EventKind::receive ? Step::Kind::await_receive
                                       : Step::Kind::await_collective);
    }
  }

  Stretch& stretch_;
  std::int64_t origin_;
  Step next_{};
};

/// At its start, a stretch waits for what was sent before it, and the ranks lag behind each other as the
/// recorded placement has made them. At its end, a collective may lack a member that has yet to enter it.
void leave_out_edges(Stretch& stretch, TimeSpan span, double length) {
  constexpr double least_warm_up = 0.15;
  constexpr double most_warm_up = 0.5;
  constexpr double most_cool_down = 0.25;
  double warm_up = span.begin == run_start ? -1 : least_warm_up * length;
  for (const Step& step : stretch.steps) {
    if (span.begin != run_start && step.kind == Step::Kind::unmatched && step.time < most_warm_up * length)
      warm_up = std::max<double>(warm_up, step.time);
  }
  for (std::uint32_t rank = 0; rank < stretch.ranks(); ++rank) {
    bool is_cooling_down = false;
    for (std::size_t i = stretch.first_step[rank]; i < stretch.first_step[rank + 1]; ++i) {
      Step& step = stretch.steps[i];
      is_cooling_down = is_cooling_down || (span.end != run_end && step.kind == Step::Kind::unmatched &&
                                            step.time > (1 - most_cool_down) * length);
      if (step.time <= warm_up || is_cooling_down) step.counts = false;
      if (step.time <= warm_up && step.kind == Step::Kind::unmatched) step.pause = 0;
    }
  }
}

Stretch stretch_in(TimeSpan span, std::span<const std::vector<const RankEvents*>> records_by_rank,
                   const MpiLibrary& library) {
  std::vector<StretchEvents> ranks;
  std::int64_t first = span.begin == run_start ? run_end : span.begin;
  std::int64_t last = run_start;
  for (const std::vector<const RankEvents*>& records : records_by_rank) {
    const StretchEvents& rank = ranks.emplace_back(events_in(span, records));
    if (span.begin == run_start) first = std::min(first, rank.record->begin);
    if (!rank.events.empty()) last = std::max(last, rank.events.back().time);
  }
  Stretch stretch;
  stretch.is_whole_run = span.begin == run_start && span.end == run_end;
  match_messages(ranks, stretch);
  match_collectives(ranks, library, stretch);
  StepWriter writer(stretch, first);
  for (const StretchEvents& rank : ranks) writer.add_rank(rank, span.begin == run_start);
  stretch.first_step.push_back(stretch.steps.size());
  leave_out_edges(stretch, span, 1e-9 * static_cast<double>(std::max(first, last) - first));
  return stretch;
}

}  // namespace

RunSample shared_stretches(std::span<const RankEvents> records, std::uint32_t ranks,
                           const MpiLibrary& library) {
  constexpr std::size_t most_stretches = 64;
  if (records.size() < ranks) return {};
  std::vector<std::vector<const RankEvents*>> by_rank(ranks);
  for (const RankEvents& record : records) by_rank[record.rank.value].push_back(&record);
  std::vector<TimeSpan> spans{{run_start, run_end}};
  for (std::vector<const RankEvents*>& own : by_rank) {
    std::ranges::sort(own, {}, [](const RankEvents* record) { return span_of(*record).begin; });
    const auto overlap = [](const RankEvents* a, const RankEvents* b) {
      return span_of(*a).end > span_of(*b).begin;
    };
    if (std::ranges::adjacent_find(own, overlap) != own.end()) return {};
    spans = within(spans, own);
    spans.resize(std::min(spans.size(), most_stretches));
  }
  RunSample sample;
  for (const TimeSpan span : spans) sample.push_back(stretch_in(span, by_rank, library));
  return sample;
}

}  // namespace rankfit
