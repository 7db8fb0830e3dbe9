#pragma once

#include <ctime>
#include <string>

#include "planner/history/history.hpp"

namespace rankfit {

std::string history_text(const History& history);

inline std::time_t start_of(const LoggedRun& run) { return run.start_ns / 1'000'000'000; }

/// Why rankfit did what it did, and what came of it. It leaves out the store's folder, which would make the
/// line long.
std::string story_of(const ListedRun& run);

/// What the saved node-hours rest on.
std::string basis_of(const History& history);

}  // namespace rankfit
