#pragma once

#include <span>
#include <string>

#include "analysis/advice/advice.hpp"

namespace rankfit {

/// What the job loses most time to.
struct Diagnosis {
  std::string kind;
  std::string sentence;
};

/// `advice` is the profile's own, by its usual priority.
Diagnosis diagnose(const RunData& run, std::span<const Advice> advice);

}  // namespace rankfit
