#include "model/replay/learned_run.hpp"

#include <algorithm>
#include <array>
#include <cmath>

#include "core/parallel.hpp"
#include "model/predicted_time.hpp"
#include "model/replay/balance.hpp"
#include "model/replay/find_turns.hpp"
#include "model/replay/unsampled_traffic.hpp"

namespace rankfit {
namespace {

/// Shares of the recorded communication time that a replay accounts for.
constexpr double poorly_explained = 0.45;
constexpr double fairly_explained = 0.65;
constexpr double well_explained = 0.8;
/// Of the communication time of ranks that queue for CPUs: less than this on the links cannot be told from
/// noise.
constexpr double least_telling_links = 0.4;

/// How far the change in the sampled stretches may be from that of the whole run.
double sampling_error(const RunSample& sample, const ReplayedRun& before, const ReplayedRun& after) {
  constexpr double of_a_lone_stretch = 0.25;
  constexpr double standard_errors = 2;
  if (sample.front().is_whole_run) return 0;
  const double change = after.time / before.time - 1;
  const auto count = static_cast<double>(before.stretch_times.size());
  if (count < 2) return of_a_lone_stretch * std::abs(change);
  double squares = 0;
  for (std::size_t i = 0; i < before.stretch_times.size(); ++i)
    squares += std::pow((after.stretch_times[i] - before.stretch_times[i]) / before.time - change, 2);
  return standard_errors * std::sqrt(squares / (count - 1) / count);
}

}  // namespace

bool stands_for_run(const RunSample& sample, std::span<const RankLoad> loads) {
  constexpr double greatest_deviation = 0.15;
  constexpr double most_unknown_of_mpi = 0.35;
  constexpr double unknown_of_no_weight = 0.02;
  const std::vector<double> weights = weights_of(sample);
  double weight = 0;
  double in_mpi = 0;
  double unknown = 0;
  for (std::size_t i = 0; i < sample.size(); ++i) {
    double recorded = 0;
    double computing = 0;
    double pauses = 0;
    for (std::uint32_t rank = 0; rank < sample[i].ranks(); ++rank) {
      double earlier = sample[i].starts[rank];
      for (const Stretch::Step& step : sample[i].steps_of(rank)) {
        if (step.counts) recorded += step.time - earlier, computing += step.computing, pauses += step.pause;
        earlier = step.time;
      }
    }
    if (recorded <= 0) continue;
    weight += weights[i];
    in_mpi += weights[i] * (1 - computing / recorded);
    unknown += weights[i] * pauses / recorded;
  }
  const std::optional<double> of_run = communicating_share(loads);
  return weight > 0 && of_run && loads.size() == sample.front().ranks() &&
         std::abs(in_mpi - *of_run) <= greatest_deviation &&
         unknown <= std::max(unknown_of_no_weight, most_unknown_of_mpi * in_mpi);
}

LearnedRun::LearnedRun(std::shared_ptr<const RunSample> sample, const Machine& machine)
    : sample_(std::move(sample)), ideal_time_(ideal_share(*sample_)), explanations_(1) {
  learn_turns(machine);
}

LearnedRun::LearnedRun(std::shared_ptr<const RunSample> sample, Placed recorded, CpuSupply cpus)
    : sample_(std::move(sample)),
      ideal_time_(ideal_share(*sample_)),
      explanations_(fit_speeds(*sample_, recorded, cpus)) {
  has_fitted_speeds_ = true;
  learn_turns(recorded.machine);
  if (cpus == CpuSupply::enough) return;
  // Waiting for a CPU looks like a latency, and would go on with an ideal network too.
  const SampleReplay replay(*sample_, recorded);
  double on_links = 0;
  for (const Explanation& one : explanations_) {
    Slowness free_links = one.slowness;
    free_links.nic = free_links.assumed_links = free_links.given_links = 0;
    on_links += one.weight * (one.time - replay.run(free_links).time);
  }
  is_bound_by_cpus_ = on_links < least_telling_links * (1 - ideal_time_);
  if (is_bound_by_cpus_) ideal_time_ = std::max(ideal_time_, 1 - on_links);
}

/// At the speed of a message that leaves its host while a quarter of the host's ranks send one too.
void LearnedRun::learn_turns(const Machine& machine) {
  const Speeds speeds = speeds_of(machine);
  const auto hosts = static_cast<double>(machine.hosts().size());
  const char* part = hosts > 1 ? "nic" : "socket";
  const double sharers = hosts > 1 ? std::max(1.0, sample_->front().ranks() / hosts / 4) : 1;
  double slowest = speeds.bandwidth(part);
  const LinkMap map(machine);
  for (const LinkKind& kind : map.kinds()) {
    if (hosts > 1 && kind.name != "bus") slowest = std::min(slowest, speeds.bandwidth(kind.name));
  }
  turns_ = find_turns(*sample_, {speeds.latency(part), sharers / slowest});
}

void LearnedRun::add_unsampled(const Traffic& traffic, double run_seconds) {
  unsampled_ = unsampled_part(traffic, *sample_);
  run_seconds_ = run_seconds;
}

double LearnedRun::unsampled_time(Placed placed) const {
  if (unsampled_.flows.empty()) return 0;
  const Machine machine = placed.machine.with_speeds(speeds_of(placed.machine));
  return predicted_time(unsampled_, TimeModel(machine, {}), placed.placement).communication() / run_seconds_;
}

/// The search then takes them to be as scarce, beside the NICs, as it does by default.
void LearnedRun::doubt_the_switches() {
  Explanation scarce = explanations_.front();
  if (scarce.slowness.assumed_links >= scarce.slowness.nic) return;
  scarce.slowness.assumed_links = scarce.slowness.nic;
  scarce.weight = 0.5;
  for (Explanation& one : explanations_) one.weight /= 2;
  explanations_.insert(explanations_.begin(), scarce);
}

bool LearnedRun::can_guide_search() const {
  constexpr double least_at_stake = 0.02;
  return !is_bound_by_cpus_ && 1 - ideal_time_ >= least_at_stake &&
         explained_share(explanations_.front()) >= poorly_explained;
}

double LearnedRun::explained_share(const Explanation& explanation) const {
  return ideal_time_ < usual_time_
             ? std::clamp((explanation.time - ideal_time_) / (usual_time_ - ideal_time_), 0.0, 1.0)
             : 1;
}

double LearnedRun::with_rest(const Explanation& explanation, double replayed, double follows) const {
  const double modelled = explanation.time - ideal_time_;
  const double ratio = modelled > 0 ? std::max(0.0, replayed - ideal_time_) / modelled : 1;
  return replayed +
         std::max(0.0, usual_time_ - explanation.time) * std::lerp(1.0, ratio, is_rest_fixed_ ? 0 : follows);
}

/// A small rest is the replay's own roughness, and scales with it. A large one has a cause that it does not
/// know.
double LearnedRun::with_rest(const Explanation& explanation, double replayed) const {
  return with_rest(
      explanation, replayed,
      std::clamp((explained_share(explanation) - fairly_explained) / (well_explained - fairly_explained), 0.0,
                 1.0));
}

Speeds LearnedRun::speeds_of(const Machine& machine) const {
  const auto mean = [&](double Slowness::*part) {
    double sum = 0;
    for (const Explanation& one : explanations_) sum += one.weight * one.slowness.*part;
    return sum;
  };
  const Speeds& given = machine.parts().speeds;
  Speeds speeds;
  speeds.bandwidths["nic"] = given.bandwidth("nic") / mean(&Slowness::nic);
  for (const char* part : {"core", "socket", "bus"})
    speeds.bandwidths[part] = given.bandwidth(part) / mean(&Slowness::copying);
  for (const char* part : {"core", "socket"})
    speeds.latencies[part] = given.latency(part) * mean(&Slowness::local_latency) + mean(&Slowness::delay);
  speeds.latencies["nic"] = given.latency("nic") * mean(&Slowness::network_latency) + mean(&Slowness::delay);
  const LinkMap map(machine);
  for (const Link& link : map.links()) {
    const LinkKind& kind = map.kinds()[link.kind];
    if (kind.is_a_guess)
      speeds.bandwidths.try_emplace(kind.name,
                                    kind.lanes / (link.seconds_per_byte * mean(&Slowness::assumed_links)));
  }
  speeds.replace_with(given);
  return speeds;
}

double LearnedRun::time_of(Placed placed) const {
  const Explanation& best = explanations_.front();
  return with_rest(best, SampleReplay(*sample_, placed).run(best.slowness).time) + unsampled_time(placed);
}

ReplayedChange LearnedRun::change(Placed baseline, Placed other) const {
  if (&baseline.machine == &other.machine && baseline.placement == other.placement)
    return {0, 0, 0, true, time_of(baseline) - unsampled_time(baseline)};
  const std::array replays{SampleReplay(*sample_, baseline), SampleReplay(*sample_, other)};
  std::vector<ReplayedRun> runs(2 * explanations_.size());
  parallel_for(runs.size(),
               [&](std::size_t i) { runs[i] = replays[i % 2].run(explanations_[i / 2].slowness); });
  ReplayedChange result{0, HUGE_VAL, -HUGE_VAL, false, with_rest(explanations_[0], runs[0].time)};
  if (runs[0].time <= 0) return {0, 0, 0, false, 1};
  // Mapped runs have measured all of the traffic.
  const double unsampled_before = is_rest_fixed_ ? 0 : unsampled_time(baseline);
  const double unsampled_after = is_rest_fixed_ ? 0 : unsampled_time(other);
  for (std::size_t i = 0; i < explanations_.size(); ++i) {
    const auto change_if = [&](auto... follows) {
      return (with_rest(explanations_[i], runs[2 * i + 1].time, follows...) + unsampled_after) /
                 (with_rest(explanations_[i], runs[2 * i].time, follows...) + unsampled_before) -
             1;
    };
    result.expected += explanations_[i].weight * change_if();
    for (const double follows : {0.0, 1.0}) {
      result.best = std::min(result.best, change_if(follows));
      result.worst = std::max(result.worst, change_if(follows));
    }
  }
  if (is_bound_by_cpus_) {
    for (double* change : {&result.expected, &result.best, &result.worst}) *change = std::max(0.0, *change);
  }
  constexpr double small_spread = 0.04;
  result.is_settled =
      result.worst - result.best <= std::max(small_spread, std::max(-result.best, result.worst) / 2);
  // A library that knows the hosts may have cheap collectives under any placement.
  if (!is_rest_fixed_ && baseline.machine.hosts().size() == other.machine.hosts().size()) {
    const TimeModel model(baseline.machine, {});
    const Routes::Other as_before{model, baseline.placement};
    const Explanation& best = explanations_.front();
    const double time = SampleReplay(*sample_, other, &as_before).run(best.slowness).time;
    result.worst =
        std::max(result.worst,
                 (with_rest(best, time) + unsampled_after) / (result.baseline_time + unsampled_before) - 1);
  }
  const double error =
      std::hypot(relative_error_ * result.expected * (1 + std::min(0.0, result.expected)),
                 is_rest_fixed_ ? measuring_error_ : sampling_error(*sample_, runs[0], runs[1]));
  result.best = std::min(result.best, std::max(result.best - error, ideal_time_ / result.baseline_time - 1));
  if (is_bound_by_cpus_) result.best = std::max(0.0, result.best);
  result.worst += error;
  return result;
}

WhatIfs LearnedRun::what_ifs(Placed placed, std::span<const RankLoad> loads) const {
  const Explanation& best = explanations_.front();
  Slowness faster = best.slowness;
  for (double Slowness::*part :
       {&Slowness::nic, &Slowness::assumed_links, &Slowness::given_links, &Slowness::network_latency})
    faster.*part /= 2;
  RunSample even;
  for (const Stretch& stretch : *sample_) even.push_back(balanced(stretch, loads));
  const SampleReplay as_it_is(*sample_, placed);
  const double replayed = as_it_is.run(best.slowness).time;
  const double time = with_rest(best, replayed);
  if (time <= 0) return {0, 0};
  return {std::min(0.0, with_rest(best, as_it_is.run(faster).time) / time - 1),
          std::min(0.0, SampleReplay(even, placed).run(best.slowness).time - replayed) / time};
}

}  // namespace rankfit
