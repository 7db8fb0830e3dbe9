#pragma once

#include <nlohmann/json.hpp>

#include "planner/history/history.hpp"

namespace rankfit {

std::string history_text(const History& history);

/// As docs/history.md describes it.
nlohmann::ordered_json history_json(const History& history);

}  // namespace rankfit
