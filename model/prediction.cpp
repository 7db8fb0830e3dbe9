#include "model/prediction.hpp"

#include <algorithm>
#include <cmath>

#include "core/io/quantities.hpp"
#include "core/statistics/median.hpp"

namespace rankfit {
namespace {

constexpr double cache_line_bytes = 64;
/// Of a rank's computing, where no counter tells.
constexpr double assumed_memory_share = 0.25;
constexpr double timing_noise = 0.1;
/// Latencies may overlap, but on the same machine the links cannot have taken much longer than the whole run.
constexpr double model_tolerance = 1.25;

void level_out(std::vector<RankWork>& work, double RankWork::*seconds) {
  std::vector<double> values(work.size());
  std::ranges::transform(work, values.begin(), seconds);
  const double median = median_of(std::move(values));
  for (RankWork& one : work) {
    if (std::abs(one.*seconds - median) <= timing_noise * median) one.*seconds = median;
  }
}

/// What was nothing may well become something, but not without bounds.
double change_from(double before, double after) {
  constexpr double greatest = 1e6;
  return after == before ? 0 : std::min(greatest, after / before - 1);
}

/// Placing within a node is less certain: a gain may not come, and a loss may be double.
PredictedChange with_node_change(PredictedChange change, double node) {
  const auto limited = [](double share) { return std::max(-0.999, share); };
  change.expected = limited(change.expected + node);
  change.best = limited(change.best + node);
  change.worst = limited(change.worst + 2 * std::max(0.0, node));
  return change;
}

/// Of the turns that wait for another kind of link than the busiest, the longest, if it is long enough to
/// tell.
std::optional<Bottleneck> other_bottleneck(const LinkMap& map, const PredictedTime& before,
                                           const PredictedTime& after) {
  constexpr double telling_share = 0.15;
  PredictedTime::TurnPeak longest{0, telling_share * before.link_seconds};
  std::optional<Bottleneck> found;
  for (const PredictedTime::TurnPeak& peak : before.turn_peaks) {
    if (peak.seconds <= longest.seconds ||
        map.links()[peak.link].kind == map.links()[before.busiest_link].kind)
      continue;
    longest = peak;
    found = {map.name_of(peak.link), before.link_bytes[peak.link], after.link_bytes[peak.link]};
  }
  return found;
}

}  // namespace

std::vector<RankWork> work_of(std::span<const RankLoad> loads, std::uint32_t ranks, const Speeds& speeds) {
  std::vector<RankWork> work;
  if (loads.size() != ranks) return work;
  const double core_bandwidth = speeds.bandwidth("memory_core");
  const double memory_bandwidth = speeds.bandwidth("memory");
  work.reserve(ranks);
  for (const RankLoad& load : loads) {
    const double computing = load.computing_seconds();
    const double threads = std::max(1.0, std::round(cores_kept_busy({&load, 1})));
    work.push_back({computing,
                    load.cache_misses ? std::min(*load.cache_misses * cache_line_bytes,
                                                 threads * computing * core_bandwidth)
                                      : assumed_memory_share * threads * computing * memory_bandwidth,
                    threads});
  }
  level_out(work, &RankWork::compute_seconds);
  level_out(work, &RankWork::memory_bytes);
  return work;
}

BaselineRun::BaselineRun(std::span<const RankLoad> loads, const PredictedTime& baseline,
                         std::optional<double> ideal_time)
    : communicating(baseline.communication()), modelled(communicating), movable(communicating) {
  double wall = 0;
  double mean_work = 0;
  double most_work = 0;
  double io_share = 0;  // of the slowest rank's work
  for (const RankLoad& load : loads) {
    wall += load.wall_seconds / static_cast<double>(loads.size());
    mean_work += load.working_seconds() / static_cast<double>(loads.size());
    if (load.working_seconds() > most_work)
      most_work = load.working_seconds(), io_share = 1 - load.computing_seconds() / most_work;
  }
  is_measured = wall > 0;
  if (!is_measured) return;
  const double work = std::min(ideal_time ? std::max(mean_work, *ideal_time * wall) : most_work, wall);
  io = io_share * work;
  computing = work - io;
  waiting_for_slower = std::max(0.0, work - mean_work);
  is_from_faster_links = baseline.has_rates && baseline.link_seconds > model_tolerance * wall;
  if (is_from_faster_links) return;
  in_doubt = baseline.has_untimed_part ? computing : 0;
  communicating = wall - work + in_doubt;
  modelled = std::min(modelled, communicating);
  // Without rates, the rest may be links that are slower than assumed, or waiting that no placement changes.
  movable = baseline.has_rates ? modelled : (modelled + communicating) / 2;
}

double BaselineRun::node_weight(const PredictedTime& baseline) const {
  constexpr double greatest = 1e6;
  return baseline.communication() == 0 ? 1 : std::min(greatest, baseline.communication() / movable);
}

bool has_clear_gain(const PredictedTime& before, const PredictedTime& after) {
  return after.communication() < (1 - least_gain) * before.communication() ||
         after.node_seconds() < (1 - least_gain) * before.node_seconds();
}

PredictedChange predicted_change(const BaselineRun& run, const PredictedTime& before,
                                 const PredictedTime& after) {
  if (run.total() == 0) return {};
  const auto change_with = [&](double PredictedTime::*links) {
    return change_from(before.own_seconds + before.*links, after.own_seconds + after.*links);
  };
  const double expected = change_with(&PredictedTime::link_seconds);
  const auto [least, most] = std::minmax({expected, change_with(&PredictedTime::least_link_seconds),
                                          change_with(&PredictedTime::most_link_seconds)});
  const auto seconds_between = [&](double change, double little, double much) {
    return std::pair(std::min(change * little, change * much), std::max(change * little, change * much));
  };
  // Computing may hide some of what the model accounts for.
  const double surely_moved = run.is_measured ? 0.75 * run.modelled : run.modelled;
  // Totals cannot tell waiting for the network from waiting for a partner, unless the links explain them.
  const bool is_settled = !run.is_measured || (before.has_rates && run.modelled >= 0.75 * run.communicating);
  return with_node_change({expected * run.movable / run.total(),
                           seconds_between(least, surely_moved, run.communicating).first / run.total(),
                           seconds_between(most, surely_moved, run.communicating).second / run.total(),
                           -run.communicating / run.total(), is_settled},
                          node_change(run, before, after));
}

/// The profile's computing has the default's crowding and slow cores in it already.
double computing_change(const PredictedTime& before, const PredictedTime& after) {
  const double computing = std::max(before.compute_seconds, before.memory_seconds);
  return computing == 0 ? 0 : (after.node_seconds() - before.node_seconds()) / computing;
}

double node_change(const BaselineRun& run, const PredictedTime& before, const PredictedTime& after) {
  return run.total() == 0 ? 0 : run.computing * computing_change(before, after) / run.total();
}

Prediction predict(const Traffic& traffic, std::span<const RankLoad> loads, Placed baseline, Placed other,
                   const LearnedRun* learned) {
  const auto at_learned_speeds = [&](const Machine& machine) {
    return learned != nullptr ? std::optional(machine.with_speeds(learned->speeds_of(machine)))
                              : std::nullopt;
  };
  const std::optional<Machine> first = at_learned_speeds(baseline.machine);
  const std::optional<Machine> second = at_learned_speeds(other.machine);
  const std::vector<RankWork> work = work_of(loads, traffic.ranks, baseline.machine.parts().speeds);
  const Turns* turns = learned != nullptr ? &learned->turns() : nullptr;
  const TimeModel model(first ? *first : baseline.machine, work, turns);
  std::optional<TimeModel> other_model;
  if (&other.machine != &baseline.machine) other_model.emplace(second ? *second : other.machine, work, turns);
  const std::array times = predicted_times(traffic, model, baseline.placement,
                                           other_model ? *other_model : model, other.placement);
  const PredictedTime& before = times[0];
  const PredictedTime& after = times[1];
  BaselineRun run(loads, before, learned != nullptr ? std::optional(learned->ideal_time()) : std::nullopt);
  PredictedChange change = predicted_change(run, before, after);
  if (learned != nullptr) {
    const ReplayedChange replayed = learned->change(baseline, other);
    run.is_from_faster_links = run.is_from_faster_links && replayed.baseline_time > model_tolerance;
    change = with_node_change(
        {replayed.expected, replayed.best, replayed.worst,
         std::min(0.0, learned->ideal_time() / replayed.baseline_time - 1), replayed.is_settled},
        node_change(run, before, after));
  }
  if (!std::ranges::all_of(loads, [](const RankLoad& load) { return load.cache_misses.has_value(); })) {
    // Without counters, the memory traffic is a guess: its loss counts, but its gain is only a hope.
    constexpr double telling_change = 0.01;
    PredictedTime with_memory = before;
    with_memory.memory_seconds = after.memory_seconds;
    const double guessed = node_change(run, before, with_memory);
    if (std::abs(guessed) > std::max(telling_change, std::abs(change.expected) / 3))
      change.is_settled = false;
    change.expected = std::min(change.worst, change.expected - std::min(0.0, guessed));
  }
  Prediction prediction{before,
                        after,
                        run,
                        change,
                        {},
                        learned != nullptr,
                        gives_rates(model.links(), baseline.machine),
                        learned != nullptr && learned->is_bound_by_cpus(),
                        learned != nullptr && learned->has_fitted_speeds()};
  for (const PredictedTime* time : {&before, &after}) {
    const std::uint32_t link = time->busiest_link;
    const std::string name = model.links().name_of(link);
    if (time->link_seconds <= 0) continue;
    // A link's two directions have one name, and the other may be the busier one afterwards.
    if (!prediction.bottlenecks.empty() && prediction.bottlenecks.back().name == name) {
      prediction.bottlenecks.back().bytes_after = after.link_bytes[link];
    } else {
      prediction.bottlenecks.push_back({name, before.link_bytes[link], after.link_bytes[link]});
    }
  }
  if (auto third = other_bottleneck(model.links(), before, after);
      third && std::ranges::count(prediction.bottlenecks, third->name, &Bottleneck::name) == 0)
    prediction.other_bottleneck = std::move(third);
  return prediction;
}

std::string change_text(const Prediction& prediction) {
  const std::string best = percent(prediction.change.best);
  const std::string worst = percent(prediction.change.worst);
  return (prediction.run.is_measured ? "run time " : "communication time ") +
         (best == worst ? best : best + " to " + worst);
}

}  // namespace rankfit
