#pragma once

#include <vector>

#include "model/replay/replay.hpp"

namespace rankfit {

/// Machines that are compared have the same hosts, but may differ in their slots.
struct Placed {
  const Machine& machine;
  const Placement& placement;
};

/// As shares of the recorded time of the whole run.
struct ReplayedRun {
  double time = 0;
  std::vector<double> stretch_times{};  // each as a share of its own
};

/// All stretches of a run under one placement.
class SampleReplay {
 public:
  SampleReplay(std::span<const Stretch> sample, Placed placed,
               const Routes::Other* for_collectives = nullptr);

  ReplayedRun run(const Slowness& slowness) const;

  std::span<const Routes> routes() const { return routes_; }
  std::span<const double> weights() const { return weights_; }

 private:
  std::span<const Stretch> sample_;
  std::vector<Routes> routes_;
  std::vector<double> weights_;
};

/// What each stretch stands for, as a share of the run. They are all 0 if none has steps that count.
std::vector<double> weights_of(std::span<const Stretch> sample);

/// The time on an ideal network, as a share of the recorded time.
double ideal_share(std::span<const Stretch> sample);

}  // namespace rankfit
