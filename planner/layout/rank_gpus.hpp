#pragma once

#include <array>
#include <vector>

#include "planner/layout/job_layout.hpp"

// Which GPU each rank has, and what a placement must keep of that.
namespace rankfit {

/// Gives the machine's slots the GPUs that the profile shows in them. If rankfit hands out the GPUs instead,
/// and the profile does not say which traffic is between GPUs, all of it is taken to be.
JobLayout with_gpus(JobLayout layout, const PlanOptions& options);

/// A program may choose its GPU by its rank. A slot must therefore keep a rank that makes the same choice.
struct GpuChoices {
  std::vector<std::array<std::uint32_t, 2>> of_ranks;  // equal for ranks that may trade their slots
  std::uint32_t period = 1;                            // of that list, or of most of it
};
GpuChoices gpu_choices(const JobLayout& layout);

}  // namespace rankfit
