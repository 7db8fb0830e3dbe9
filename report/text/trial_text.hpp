#pragma once

#include <string>
#include <string_view>

#include "measure/trial/trial.hpp"

namespace rankfit {

/// `has_timer` if the times are the program's own, and not wall times.
std::string trial_text(const Trial& trial, bool has_timer);

std::string trial_conclusion(const Trial& trial);

/// How a placement did against the default, in a word or three.
std::string_view standing_text(const TrialEntry& entry);

std::string timed_run_text(const TimedRun& run);

}  // namespace rankfit
