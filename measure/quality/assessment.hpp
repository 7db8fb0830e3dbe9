#pragma once

#include <optional>

#include "mapper/best_swap.hpp"
#include "model/prediction.hpp"
#include "planner/placement_files.hpp"

namespace rankfit {

/// What is known of one placement, against the baseline.
struct Assessment {
  Metrics metrics;
  Metrics baseline;
  bool is_baseline = false;  // as no other was given
  WideCount lower_bound = 0;
  SwapCheck swaps{};
  std::optional<Prediction> prediction{};
};

/// Without a placement, it is that of the baseline.
Assessment assess(const JobLayout& layout, const std::optional<ReadPlacement>& given);

}  // namespace rankfit
