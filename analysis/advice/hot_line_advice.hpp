#pragma once

#include <vector>

#include "analysis/advice/advice.hpp"

namespace rankfit {

/// One line or function takes much of the time.
void advise_on_lines(const RunData& run, std::vector<Advice>& advice);

}  // namespace rankfit
