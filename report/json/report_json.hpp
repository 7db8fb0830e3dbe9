#pragma once

#include <nlohmann/json.hpp>

#include "planner/store/stored_json.hpp"
#include "report/report.hpp"

namespace rankfit {

nlohmann::ordered_json report_as_json(const Report& report);

}  // namespace rankfit
