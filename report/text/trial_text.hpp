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

/// As in "2.21x", or "-".
std::string factor_text(std::optional<double> factor);
std::string interval_text(const Speedup& speedup);

/// Those in which the entry has a time that does not count.
std::vector<std::size_t> rounds_left_out(const Trial& trial, std::size_t entry);
std::vector<std::string> notes_on_runs_left_out(const Trial& trial);

}  // namespace rankfit
