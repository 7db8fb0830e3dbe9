#include "model/replay/sample_replay.hpp"

#include <algorithm>
#include <numeric>

namespace rankfit {

std::vector<double> weights_of(std::span<const Stretch> sample) {
  // A stretch that the ranks hardly share, or that is mostly in another phase, says little.
  constexpr double telling_calls = 16;
  std::vector<double> weights;
  for (const Stretch& stretch : sample) {
    const auto calls = std::ranges::count_if(
        stretch.steps, [](const Stretch::Step& step) { return step.counts && step.ends_call; });
    weights.push_back(std::min(1.0, static_cast<double>(calls) / stretch.ranks() / telling_calls));
  }
  const double sum = std::accumulate(weights.begin(), weights.end(), 0.0);
  for (double& weight : weights) weight /= sum > 0 ? sum : 1;
  return weights;
}

double ideal_share(std::span<const Stretch> sample) {
  const std::vector<double> weights = weights_of(sample);
  double share = 1;
  for (std::size_t i = 0; i < sample.size(); ++i)
    share += weights[i] * (replay_ideally(sample[i]).ratio() - 1);
  return std::clamp(share, 0.0, 1.0);
}

SampleReplay::SampleReplay(std::span<const Stretch> sample, Placed placed,
                           const Routes::Other* for_collectives)
    : sample_(sample), weights_(weights_of(sample)) {
  const TimeModel model(placed.machine, {});
  for (const Stretch& stretch : sample)
    routes_.emplace_back(stretch, model, placed.placement, for_collectives);
}

ReplayedRun SampleReplay::run(const Slowness& slowness) const {
  ReplayedRun whole;
  for (std::size_t i = 0; i < sample_.size(); ++i) {
    if (weights_[i] == 0) continue;
    whole.time +=
        weights_[i] * whole.stretch_times.emplace_back(replay(sample_[i], routes_[i], slowness).ratio());
  }
  return whole;
}

}  // namespace rankfit
