#include "model/replay/speed_fit.hpp"

#include <algorithm>
#include <array>
#include <cmath>

#include "core/parallel.hpp"
#include "model/replay/recorded_waits.hpp"

namespace rankfit {
namespace {

/// A speed that may be learned. Its value is `least` plus an excess.
struct FittedPart {
  double Slowness::*value;
  double least;                 // few machines are quicker than this, against the defaults
  double smallest_excess;       // that is worth a look
  double greatest_excess;       // a network may be very slow, but a node's memory is not
  double greatest_without_cpu;  // for ranks that queue for one
  /// Noise and queues only ever add to a wait, so what holds for every single message is fitted to the
  /// quicker ones. A wait that is modelled as too long then counts this many times.
  double overshoot_weight;
};

constexpr std::array fitted_parts{FittedPart{&Slowness::nic, 0.25, 0.05, 1e7, 1e7, 1},
                                  FittedPart{&Slowness::assumed_links, 0.25, 0.05, 1e7, 1e7, 1},
                                  FittedPart{&Slowness::network_latency, 0.5, 0.2, 1e6, 1e6, 3},
                                  FittedPart{&Slowness::copying, 0.25, 0.05, 8, 100, 3},
                                  FittedPart{&Slowness::delay, 0, 1e-7, 2e-5, 1, 3}};

struct Fit {
  std::array<double, fitted_parts.size()> excess{};
  Misfit misfit{};

  double error() const { return misfit.over + misfit.under; }
  double error_for(std::size_t part) const {
    return fitted_parts[part].overshoot_weight * misfit.over + misfit.under;
  }
};

/// The stretches that a fit can afford to look at, spread over the run.
std::vector<std::size_t> affordable_stretches(std::span<const Stretch> sample,
                                              std::span<const double> weights) {
  constexpr std::size_t most_steps = 100'000;
  std::vector<std::size_t> chosen;
  std::size_t steps = 0;
  for (std::size_t i = 0; i < sample.size(); ++i) {
    if (weights[i] >= std::ranges::max(weights) / 2) chosen.push_back(i), steps += sample[i].steps.size();
  }
  const std::size_t stride = steps / most_steps + 1;
  std::size_t position = 0;
  std::erase_if(chosen, [&](std::size_t) { return position++ % stride != 0; });
  return chosen;
}

class SpeedFit {
 public:
  SpeedFit(std::span<const Stretch> sample, Placed recorded, CpuSupply cpus)
      : replay_(sample, recorded), cpus_(cpus) {
    std::vector<std::uint32_t> host_of;
    for (const Slot slot : recorded.placement) host_of.push_back(recorded.machine.host_of(slot));
    for (const std::size_t i : affordable_stretches(sample, replay_.weights())) {
      waits_.emplace_back(sample[i], replay_.routes()[i], host_of);
      steps_ += sample[i].steps.size();
    }
    const Speeds& given = recorded.machine.parts().speeds;
    const bool has_network = recorded.machine.hosts_used(recorded.placement) > 1;
    const bool has_assumed_links =
        std::ranges::count(replay_.routes()[0].link_types(), Routes::LinkType::assumed) > 0;

    is_free_ = {has_network && !given.bandwidths.contains("nic"), has_network && has_assumed_links,
                has_network && !given.latencies.contains("nic"), !given.bandwidths.contains("core"), true};
  }

  /// Each starts from another speed as the one that is slow, so that rival explanations are found.
  std::vector<Explanation> explanations() const {
    const Fit none = measured({});
    std::vector<Fit> fits(fitted_parts.size());
    parallel_for(fits.size(), [&](std::size_t part) { fits[part] = scanned(none, part); });
    std::ranges::stable_sort(fits, {}, &Fit::error);
    fits.resize(is_large() ? 1 : 3);
    parallel_for(fits.size(), [&](std::size_t i) { fits[i] = descended(fits[i]); });
    std::ranges::stable_sort(fits, {}, &Fit::error);
    return weighed(fits);
  }

 private:
  static constexpr double least_improvement = 0.001;

  bool is_large() const { return steps_ > 400'000; }

  double greatest_excess(std::size_t part) const {
    return cpus_ == CpuSupply::enough ? fitted_parts[part].greatest_excess
                                      : fitted_parts[part].greatest_without_cpu;
  }

  Slowness slowness_of(const Fit& fit) const {
    Slowness slowness;
    for (std::size_t part = 0; part < fitted_parts.size(); ++part) {
      if (is_free_[part]) slowness.*fitted_parts[part].value = fitted_parts[part].least + fit.excess[part];
    }
    return slowness;
  }

  Fit measured(Fit fit) const {
    fit.misfit = {};
    for (const RecordedWaits& waits : waits_) {
      const Misfit misfit = waits.misfit(slowness_of(fit));
      fit.misfit.over += misfit.over;
      fit.misfit.under += misfit.under;
    }
    return fit;
  }

  Fit with(Fit fit, std::size_t part, double excess) const {
    fit.excess[part] = std::min(excess, greatest_excess(part));
    return measured(fit);
  }

  static bool take_if_better(Fit& best, const Fit& tried, std::size_t part) {
    const bool is_better = tried.error_for(part) < (1 - least_improvement) * best.error_for(part);
    if (is_better) best = tried;
    return is_better;
  }

  /// Goes up by leaps from no excess, until the waits clearly get too long.
  Fit scanned(Fit best, std::size_t part) const {
    constexpr double leap = 6;
    const Fit start = best;
    double excess = fitted_parts[part].smallest_excess;
    while (is_free_[part] && excess <= greatest_excess(part)) {
      const Fit tried = with(start, part, excess);
      if (tried.error_for(part) > 1.02 * best.error_for(part)) break;
      take_if_better(best, tried, part);
      excess *= leap;
    }
    return best;
  }

  Fit refined(Fit best, std::size_t part, double factor, double finest) const {
    for (; factor > finest && best.excess[part] > 0; factor = std::sqrt(factor)) {
      const double step =
          take_if_better(best, with(best, part, best.excess[part] * factor), part) ? factor : 1 / factor;
      while (take_if_better(best, with(best, part, best.excess[part] * step), part)) {
      }
    }
    if (best.excess[part] > 0) take_if_better(best, with(best, part, 0), part);
    return best;
  }

  /// One speed at a time, and first those that are slow already.
  Fit descended(Fit best) const {
    for (std::size_t part = 0; part < fitted_parts.size(); ++part) best = refined(best, part, 2.5, 1.1);
    for (std::size_t part = 0; part < fitted_parts.size(); ++part) {
      if (best.excess[part] == 0) best = refined(scanned(best, part), part, 2.5, 1.2);
    }
    for (int round = 0; round < (is_large() ? 1 : 2); ++round) {
      for (std::size_t part = 0; part < fitted_parts.size(); ++part)
        best = refined(best, part, is_large() ? 1.1 : 1.4, is_large() ? 1.04 : 1.015);
    }
    return best;
  }

  std::vector<Explanation> weighed(std::span<const Fit> fits) const {
    constexpr double error_scale = 0.03;  // of the least error
    constexpr double least_weight = 0.05;
    const double least = fits.front().error();
    std::vector<Explanation> kept;
    double sum = 0;
    for (const Fit& fit : fits) {
      const double weight =
          fit.error() == least ? 1 : std::exp((least - fit.error()) / (error_scale * least));
      if (weight < least_weight) break;
      kept.push_back({slowness_of(fit), replay_.run(slowness_of(fit)).time, weight});
      sum += weight;
    }
    for (Explanation& one : kept) one.weight /= sum;
    return kept;
  }

  SampleReplay replay_;
  CpuSupply cpus_;
  std::vector<RecordedWaits> waits_;
  std::size_t steps_ = 0;
  std::array<bool, fitted_parts.size()> is_free_{};
};

}  // namespace

std::vector<Explanation> fit_speeds(std::span<const Stretch> sample, Placed recorded, CpuSupply cpus) {
  return SpeedFit(sample, recorded, cpus).explanations();
}

}  // namespace rankfit
