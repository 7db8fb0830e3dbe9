#include "heuristics/support/thresholds.hpp"

#include <algorithm>
#include <cmath>
#include <vector>

namespace rankfit {

const float* thresholds(Random& random) {
  constexpr std::uint32_t starts = 1U << 14;
  static const std::vector<float> table = [] {
    std::vector<float> values(starts + thresholds_per_draw);
    for (std::size_t i = 0; i < values.size(); ++i)
      values[i] =
          static_cast<float>(-std::log((static_cast<double>(i) + 0.5) / static_cast<double>(values.size())));
    Random(1).shuffle(values);
    return values;
  }();
  return &table[random.below(starts)];
}

float temperature_that_accepts(std::span<const float> losses, double moves) {
  if (losses.empty()) return 1;
  const double wanted = std::min(moves, static_cast<double>(losses.size()) / 2);
  double low = std::ranges::min(losses) / 30.0;
  double high = std::ranges::max(losses) * 2.0;
  while (high > 1.02 * low) {
    const double middle = std::sqrt(low * high);
    double taken = 0;
    for (const float loss : losses) taken += loss < 30 * middle ? std::exp(-loss / middle) : 0;
    (taken > wanted ? high : low) = middle;
  }
  return static_cast<float>(low);
}

}  // namespace rankfit
