#pragma once

#include "analysis/advice/advice.hpp"

namespace rankfit {

/// Most users cannot change their program's code. For some that are widely used, this adds to each remedy the
/// settings that bear on it.
void add_program_hints(const RunData& run, std::vector<Advice>& advice);

}  // namespace rankfit
