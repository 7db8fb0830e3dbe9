#pragma once

#include <string>
#include <vector>

#include "measure/tune/tune_run.hpp"

namespace rankfit {

std::string tune_text(const Tuning& tuning);

std::string tune_conclusion(const Tuning& tuning);

/// How a layout did, in a few words.
std::string standing_text(const Tuning& tuning, std::size_t entry);

/// Empty if the ranks have no order to speak of.
std::string order_text(const Tuning& tuning);

/// What goes into the job script for a layout.
std::string script_line(const Tuning& tuning, std::size_t entry);

/// That one run takes.
double node_hours_of(const TuneEntry& entry);

/// With those that the search itself gives rise to.
std::vector<std::string> tune_notes(const Tuning& tuning);

}  // namespace rankfit
