#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "planner/plan.hpp"

namespace rankfit {

/// A placement to set against the default.
struct Proposal {
  /// Whether it would take the same time as the default.
  bool is_like_default() const;

  std::string name;
  Plan plan;  // with a prediction for either objective, where the machine allows one
};

/// Up to `count` that differ. What `run` would use comes first; then the other objective's, in case the model
/// is wrong, and other seeds'.
std::vector<Proposal> propose(const JobLayout& layout, const PlanOptions& options, std::uint32_t count);

}  // namespace rankfit
