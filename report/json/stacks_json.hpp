#pragma once

#include <nlohmann/json.hpp>

#include "analysis/run_data.hpp"
#include "planner/store/stored_json.hpp"

namespace rankfit {

nlohmann::ordered_json stacks_as_json(const RunData& run);

}  // namespace rankfit
