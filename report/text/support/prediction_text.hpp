#pragma once

#include <optional>
#include <string>

#include "model/prediction.hpp"

namespace rankfit {

/// As `change_text`, with the most likely change.
std::string likely_change_text(const Prediction& prediction);
std::string predicted_line(const Prediction& prediction);

/// What stands after the model's seconds: their change, and what they rest on.
std::string communication_remark(const Prediction& prediction, bool compares = true);

/// The lines of a summary. Without `compares`, the placement is the default itself.
std::string describe_prediction(const Prediction& prediction, bool compares = true);

}  // namespace rankfit
