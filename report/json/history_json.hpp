#pragma once

#include <nlohmann/json.hpp>

#include "planner/history/history.hpp"
#include "planner/store/stored_json.hpp"

namespace rankfit {

/// As docs/store.md describes it.
nlohmann::ordered_json history_json(const History& history);

}  // namespace rankfit
