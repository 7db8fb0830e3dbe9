#include <algorithm>
#include <array>
#include <cmath>

#include "core/statistics/median.hpp"
#include "model/predicted_time.hpp"
#include "model/replay/learned_run.hpp"

namespace rankfit {
namespace {

/// All that it takes for a message to arrive, this many times as long.
Slowness scaled(Slowness slowness, double factor) {
  for (double Slowness::*part :
       {&Slowness::nic, &Slowness::assumed_links, &Slowness::given_links, &Slowness::network_latency,
        &Slowness::copying, &Slowness::local_latency, &Slowness::delay})
    slowness.*part *= factor;
  return slowness;
}

/// Of one run's time: as far as these runs scatter, and never less than runs on a shared machine do.
double noise_of(std::span<const double> as_typed, std::span<const double> mapped) {
  constexpr double least_noise = 0.02;
  double squares = 0;
  double freedom = 0;
  for (const std::span<const double> times : {as_typed, mapped}) {
    if (times.empty()) continue;
    const double median = median_of({times.begin(), times.end()});
    for (const double time : times) squares += (time - median) * (time - median);
    freedom += static_cast<double>(times.size() - 1);
  }
  return std::max(least_noise, std::sqrt(squares / std::max(1.0, freedom)));
}

}  // namespace

/// Runs as typed show how slow the network usually is. Mapped runs show how much of the time follows the
/// placement, and so which explanation was right.
LearnedRun LearnedRun::corrected(const LaterRuns& later, Placed as_typed, Placed mapped) const {
  constexpr double most_correction = 4;
  constexpr double doubt_in_a_gain = 0.25;
  if (is_bound_by_cpus_ || ideal_time_ >= 1 || gives_rates(LinkMap(as_typed.machine), as_typed.machine))
    return *this;
  std::vector<double> typed = later.as_typed;
  typed.push_back(1);
  LearnedRun result = *this;
  const double slower =
      std::clamp((median_of(typed) - ideal_time_) / (1 - ideal_time_), 1 / most_correction, most_correction);
  result.usual_time_ = ideal_time_ + slower * (1 - ideal_time_);
  result.is_rest_fixed_ = !later.mapped.empty() && as_typed.placement != mapped.placement;
  if (result.is_rest_fixed_) {
    result.measuring_error_ =
        noise_of(typed, later.mapped) *
        std::sqrt(1 / static_cast<double>(typed.size()) + 1 / static_cast<double>(later.mapped.size()));
  }
  const std::array replays{SampleReplay(*sample_, as_typed), SampleReplay(*sample_, mapped)};
  double weights = 0;
  for (Explanation& one : result.explanations_) {
    double factor = slower;
    if (result.is_rest_fixed_) {
      const double before = replays[0].run(one.slowness).time;
      const double after = replays[1].run(one.slowness).time;
      const double expected = slower * (with_rest(one, before) - with_rest(one, after));
      const double surprise = result.usual_time_ - median_of(later.mapped) - expected;
      const double doubt = std::pow(doubt_in_a_gain * expected, 2);
      const double variance = doubt + std::pow(result.measuring_error_, 2);
      one.weight *= 1 / (1 + surprise * surprise / variance);
      if (before > after)
        factor = std::clamp((expected + surprise * doubt / variance) / (before - after), 0.01 * slower,
                            slower * most_correction);
    }
    one.slowness = scaled(one.slowness, factor);
    one.time = ideal_time_ + factor * (one.time - ideal_time_);
    weights += one.weight;
  }
  for (Explanation& one : result.explanations_) one.weight /= weights;
  std::ranges::stable_sort(result.explanations_, std::greater(), &Explanation::weight);
  return result;
}

}  // namespace rankfit
