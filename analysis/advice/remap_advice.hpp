#pragma once

#include <optional>
#include <string>

#include "analysis/advice/advice.hpp"
#include "model/evaluation.hpp"
#include "model/prediction.hpp"

namespace rankfit {

struct RemapEvidence {
  const Metrics& before;
  const Metrics& after;
  const std::optional<Prediction>& prediction;
};

/// Another placement is better. `remedy` says how to get it.
Advice remap_advice(const RunData& run, const RemapEvidence& evidence, std::string remedy);

}  // namespace rankfit
