#pragma once

#include <nlohmann/json.hpp>

#include "analysis/difference.hpp"
#include "planner/store/stored_json.hpp"

namespace rankfit {

nlohmann::ordered_json diff_as_json(const RunDifference& difference, Scaling scaling);

}  // namespace rankfit
