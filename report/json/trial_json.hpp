#pragma once

#include <nlohmann/json.hpp>

#include "measure/trial/trial.hpp"
#include "planner/store/stored_json.hpp"

namespace rankfit {

nlohmann::ordered_json trial_json(const Trial& trial);

}  // namespace rankfit
