#pragma once

#include <optional>
#include <span>
#include <vector>

namespace rankfit {

/// The seconds of one placement in each round of a trial; nothing for a run that failed.
using Times = std::vector<std::optional<double>>;

inline constexpr double trial_confidence = 0.95;

/// The default's time over a placement's.
struct Speedup {
  double estimate;  // the geometric mean over the rounds in which both succeeded
  std::optional<std::pair<double, double>> interval;  // from two such rounds on

  bool is_faster() const { return interval && interval->first > 1; }
  bool is_slower() const { return interval && interval->second < 1; }
};

/// By Student's t on the logarithms of each round's ratio, which cancels a load that drifts. The intervals of
/// that many `comparisons` hold together with `trial_confidence`. Nothing without a round in common.
std::optional<Speedup> speedup_of(const Times& usual, const Times& other, std::size_t comparisons);

/// In seconds, with its interval.
std::optional<Speedup> geometric_mean_of(const Times& times);

}  // namespace rankfit
