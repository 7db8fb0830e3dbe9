#pragma once

#include <span>

#include "core/statistics/random.hpp"

namespace rankfit {

inline constexpr std::uint32_t thresholds_per_draw = 256;

/// A run of exponential variates. Metropolis's rule takes a move that loses less than one of them times the
/// temperature.
const float* thresholds(Random& random);

/// The temperature at which that rule is expected to take `moves` of the moves with these positive losses, or
/// half of them if that is fewer.
float temperature_that_accepts(std::span<const float> losses, double moves);

}  // namespace rankfit
