#pragma once

#include <nlohmann/json.hpp>

#include "planner/store/stored_json.hpp"
#include "report/diff_report.hpp"

namespace rankfit {

nlohmann::ordered_json diff_as_json(const DiffReport& report);

}  // namespace rankfit
