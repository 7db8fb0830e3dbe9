#include "measure/tune/layout_search.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <numeric>
#include <utility>

#include "core/io/quantities.hpp"

namespace rankfit {

LayoutSearch::LayoutSearch(const LayoutSpace& layouts, const RankLayout& typed, SearchLimits limits)
    : space(layouts), entries{{typed}}, limits_(std::move(limits)), parents_(1) {}

/// A layout that has failed says nothing of those beyond it. Times over the number of threads may have more
/// than one dip, so on full nodes the climb goes on across a slower layout.
bool LayoutSearch::is_promising(std::size_t entry, std::size_t leader) const {
  const TuneEntry& one = entries[entry];
  if (!one.failure.empty()) return !parents_[entry] || is_promising(*parents_[entry], leader);
  const double reach =
      one.layout.threads_per_node() == space.cores && one.layout.nodes == space.nodes ? 1.3 : 1.05;
  return one.is_contender() && one.mean_seconds() <= reach * entries[leader].mean_seconds();
}

std::vector<LayoutSearch::Candidate> LayoutSearch::candidates() const {
  std::vector<Candidate> found;
  const auto add = [&](const std::vector<RankLayout>& layouts, std::optional<std::size_t> parent) {
    for (const RankLayout& layout : layouts) {
      if (std::ranges::count(tried_, layout) + std::ranges::count(found, layout, &Candidate::layout) == 0)
        found.push_back({layout, parent});
    }
  };
  add(space.first_layouts(entries.front().layout), std::nullopt);
  const std::optional<std::size_t> leader = Standings(entries).leader();
  std::vector<std::size_t> order(entries.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::stable_sort(order, {}, [&](std::size_t i) {
    return entries[i].is_contender() ? entries[i].mean_seconds() : HUGE_VAL;
  });
  for (const std::size_t i : order) {
    if (!leader || is_promising(i, *leader)) add(space.thread_steps(entries[i].layout), i);
  }
  if (!leader) return found;
  add(space.variants(entries[*leader].layout), leader);
  add(space.on_fewer_nodes(entries[*leader].layout), leader);
  return found;
}

/// A rank's memory is a part that each rank has, and a share of a part that they divide. Two runs with
/// different numbers of ranks tell the two apart; after one, the worse case counts.
std::optional<double> LayoutSearch::memory_needed(const RankLayout& layout) const {
  std::vector<const TuneEntry*> known;
  for (const TuneEntry& entry : entries) {
    if (entry.peak_memory_bytes > 0) known.push_back(&entry);
  }
  if (known.empty()) return std::nullopt;
  const auto share = [](const RankLayout& one) { return 1.0 / one.ranks(); };
  std::ranges::stable_sort(known, {}, [&](const TuneEntry* entry) {
    return std::abs(std::log(share(entry->layout) / share(layout)));
  });
  const TuneEntry& nearest = *known.front();
  const auto other = std::ranges::find_if(
      known, [&](const TuneEntry* entry) { return entry->layout.ranks() != nearest.layout.ranks(); });
  const double all_divided = nearest.peak_memory_bytes / share(nearest.layout);
  const double divided = other != known.end()
                             ? std::clamp(((*other)->peak_memory_bytes - nearest.peak_memory_bytes) /
                                              (share((*other)->layout) - share(nearest.layout)),
                                          0.0, all_divided)
                         : share(layout) > share(nearest.layout) ? all_divided
                                                                 : 0;
  return layout.ranks_per_node *
         (nearest.peak_memory_bytes + divided * (share(layout) - share(nearest.layout)));
}

bool LayoutSearch::fits(const RankLayout& layout) const {
  return limits_.node_memory_bytes == 0 || memory_needed(layout).value_or(0) <= limits_.node_memory_bytes;
}

/// For so many runs like the leader's.
bool LayoutSearch::has_time_for(double runs) {
  const std::optional<std::size_t> leader = Standings(entries).leader();
  const bool has_time = limits_.seconds_left() > (leader ? runs * entries[*leader].wall_seconds : 0);
  ran_out_of_time = ran_out_of_time || !has_time;
  return has_time && stopped_by == 0;
}

double LayoutSearch::limit_for(std::size_t entry) const {
  constexpr double launch_jitter = 0.5;
  const std::optional<std::size_t> leader = Standings(entries).leader();
  if (!leader) return HUGE_VAL;
  const TuneEntry& best = entries[*leader];
  // Only a whole repeat of the very first run shows whether that was a cold start.
  const double reference = entry == 0 ? entries.front().wall_seconds : best.wall_seconds;
  // One slow run does not undo a layout's earlier ones.
  const double factor = (entry == *leader                 ? 5
                         : entries[entry].seconds.empty() ? 1.5
                                                          : 2) *
                        (limits_.has_timer ? 2 : 1);
  const double fewer_nodes =
      std::max(1.0, static_cast<double>(best.layout.nodes) / entries[entry].layout.nodes);
  return factor * fewer_nodes * reference + launch_jitter;
}

void LayoutSearch::attempt(std::size_t entry, const Runner& run, const Observer& after_run) {
  constexpr double cold_start_excess = 1.2;
  const double limit = limit_for(entry);
  const LayoutRun result = run(entry, limit);
  TuneEntry& one = entries[entry];
  if (result.same_as) {
    if (*result.same_as == 0) entries.front().layout = one.layout;
    entries.pop_back();
    return parents_.pop_back();
  }
  const TimedRun& timed = result.run;
  const double wall = std::chrono::duration<double>(timed.wall).count();
  one.layout = result.seen_layout.value_or(one.layout);
  one.peak_memory_bytes = std::max(one.peak_memory_bytes, result.peak_memory_bytes);
  space.has_threads = space.has_threads && !result.lacks_threads;
  stopped_by = timed.stopped_by;
  if (stopped_by != 0 || (timed.ran_out_of_time && limits_.seconds_left() <= 0)) {
    ran_out_of_time = ran_out_of_time || stopped_by == 0;
    if (one.seconds.empty()) one.skip_reason = "it was cut short";
  } else if (timed.ran_out_of_time) {
    one.ended_after = limit;
  } else if (!timed.seconds) {
    one.failure = timed.failure;
  } else {
    one.wall_seconds = one.seconds.empty() ? wall : std::min(one.wall_seconds, wall);
    if (entry == 0 && one.seconds.size() == 1 && one.seconds.front() > cold_start_excess * *timed.seconds &&
        !std::exchange(has_dropped_first_, true))
      one.seconds.clear();
    one.seconds.push_back(*timed.seconds);
  }
  after_run(entry, timed);
}

void LayoutSearch::explore(const Runner& run, const Observer& after_run) {
  constexpr std::size_t hopeless_failures = 4;
  // The last runs are for the repeats, without which nothing is proven.
  const auto runs_needed = [&] {
    return Standings(entries).leader() > 0U && limits_.most_runs > 1 ? 6.0 : 1.0;
  };
  std::vector<Candidate> open = candidates();
  for (; Standings(entries).leader() || entries.size() < hopeless_failures; open = candidates()) {
    const auto next = std::ranges::find_if(open, [&](const Candidate& one) { return fits(one.layout); });
    if (next == open.end() || !has_time_for(runs_needed())) break;
    tried_.push_back(next->layout);
    entries.push_back({next->layout});
    parents_.push_back(next->parent);
    attempt(entries.size() - 1, run, after_run);
  }
  for (const Candidate& candidate : open) {
    if (fits(candidate.layout)) continue;
    entries.push_back({.layout = candidate.layout,
                       .skip_reason = fmt::format(
                           "it may need {} of a node's {} of memory",
                           byte_size(static_cast<WideCount>(memory_needed(candidate.layout).value())),
                           byte_size(static_cast<WideCount>(limits_.node_memory_bytes)))});
  }
}

void LayoutSearch::play(const Runner& run, const Observer& after_run) {
  attempt(0, run, after_run);
  explore(run, after_run);
  while (const std::optional<std::size_t> entry = Standings(entries).next_repeat(limits_.most_runs)) {
    if (!has_time_for(1)) break;
    attempt(*entry, run, after_run);
  }
}

}  // namespace rankfit
