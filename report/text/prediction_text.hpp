#pragma once

#include <optional>
#include <string>

#include "model/prediction.hpp"

namespace rankfit {

/// "-52% to -38%".
std::string range_text(const PredictedChange& change);

/// "run time -52% to -38%"; for an input without times, that of the communication.
std::string change_text(const Prediction& prediction);

/// The same, with the most likely change.
std::string likely_change_text(const Prediction& prediction);

/// What stands after the model's seconds: their change, and what they rest on.
std::string communication_remark(const Prediction& prediction, bool compares = true);

/// The lines of a summary. Without `compares`, the placement is the default itself.
std::string describe_prediction(const Prediction& prediction, bool compares = true);

/// Members of a JSON object, which are null without a prediction.
std::string prediction_as_json(const std::optional<Prediction>& prediction);

}  // namespace rankfit
