#pragma once

#include <nlohmann/json.hpp>

#include "measure/tune/tune_run.hpp"

namespace rankfit {

nlohmann::ordered_json tune_json(const Tuning& tuning);

}  // namespace rankfit
