#pragma once

#include <optional>
#include <span>

#include "core/rank_load.hpp"
#include "core/stretch.hpp"

// A step of a program is taken to run from one collective in which all ranks meet to the next.
namespace rankfit {

/// Seconds of computing, summed over the steps that a stretch holds whole.
struct StepBalance {
  double mean = 0;     // of the ranks
  double slowest = 0;  // of the rank that is slowest in each step
  double steps = 0;
};

/// Nothing if such steps are less than half of the sample's computing.
std::optional<StepBalance> step_balance(std::span<const Stretch> sample);

/// The stretch with each step's computing shared out equally. Outside whole steps, each rank's computing is
/// scaled by its share of the whole run's.
Stretch balanced(Stretch stretch, std::span<const RankLoad> loads);

}  // namespace rankfit
