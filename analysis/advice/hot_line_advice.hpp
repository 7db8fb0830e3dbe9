#pragma once

#include <vector>

#include "analysis/advice/advice.hpp"

namespace rankfit {

/// One line or function takes much of the time.
void advise_on_lines(const RunData& run, std::vector<Advice>& advice);

/// Time in the interpreter, and not in compiled libraries.
void advise_on_python(const RunData& run, std::vector<Advice>& advice);

}  // namespace rankfit
