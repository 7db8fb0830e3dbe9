#include <algorithm>
#include <tuple>

#include "profiler/format/events/matching.hpp"

namespace rankfit {
namespace {

using schema::EventKind;

struct Incoming {
  std::int32_t from;
  std::int8_t lane;
  std::uint32_t number;
  std::int64_t time;
  std::uint32_t message;

  auto key() const { return std::tuple(from, lane, number); }
};

void match_by_number(StretchEvents& rank, std::vector<Incoming>& incoming, Stretch& stretch) {
  std::ranges::sort(incoming, {}, &Incoming::key);
  for (std::size_t i = 0; i < rank.events.size(); ++i) {
    const RankEvent& event = rank.events[i];
    if (event.kind != EventKind::receive) continue;
    const std::tuple key(event.peer, event.lane, event.number);
    const auto found = std::ranges::lower_bound(incoming, key, {}, &Incoming::key);
    if (found != incoming.end() && found->key() == key &&
        !std::exchange(stretch.messages[found->message].has_receive, true))
      rank.items[i] = found->message;
  }
}

/// Each receive takes the oldest message that suits it, of those that were sent before it was complete.
void match_by_time(StretchEvents& rank, std::vector<Incoming>& incoming, Stretch& stretch) {
  constexpr std::ptrdiff_t farthest_look = 4096;
  std::ranges::stable_sort(incoming, {}, &Incoming::time);
  std::vector<std::int64_t> completed_at(rank.events.size(), INT64_MAX);
  for (std::size_t i = 0; i < rank.events.size(); ++i) {
    if (rank.events[i].kind != EventKind::wait) continue;
    const auto [first, end] = rank.completed_by(i);
    std::fill(&completed_at[first], &completed_at[end], rank.events[i].time);
  }
  const auto is_free = [&](const Incoming& one) { return !stretch.messages[one.message].has_receive; };
  auto oldest = incoming.begin();
  for (std::size_t i = 0; i < rank.events.size(); ++i) {
    const RankEvent& event = rank.events[i];
    if (event.kind != EventKind::receive) continue;
    oldest = std::find_if(oldest, incoming.end(), is_free);
    for (auto one = oldest;
         one != incoming.end() && one - oldest < farthest_look && one->time <= completed_at[i]; ++one) {
      if (is_free(*one) && (event.peer == schema::any || event.peer == one->from) &&
          (event.lane == schema::any || event.lane == one->lane)) {
        stretch.messages[one->message].has_receive = true;
        rank.items[i] = one->message;
        break;
      }
    }
  }
}

}  // namespace

void match_messages(std::span<StretchEvents> ranks, Stretch& stretch) {
  std::vector<std::vector<Incoming>> incoming(ranks.size());
  for (std::uint32_t from = 0; from < ranks.size(); ++from) {
    for (std::size_t i = 0; i < ranks[from].events.size(); ++i) {
      const RankEvent& event = ranks[from].events[i];
      if (event.kind != EventKind::send) continue;
      ranks[from].items[i] = static_cast<std::uint32_t>(stretch.messages.size());
      incoming[event.peer].push_back(
          {static_cast<std::int32_t>(from), event.lane, event.number, event.time, ranks[from].items[i]});
      stretch.messages.push_back({Rank(from), Rank(event.peer), static_cast<double>(event.amount)});
    }
  }
  for (std::size_t to = 0; to < ranks.size(); ++to)
    (ranks[to].record->has_wildcards ? match_by_time : match_by_number)(ranks[to], incoming[to], stretch);
}

}  // namespace rankfit
