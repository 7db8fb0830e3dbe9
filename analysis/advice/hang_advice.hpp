#pragma once

#include <vector>

#include "analysis/advice/advice.hpp"

namespace rankfit {

/// No rank made progress for a while.
void advise_on_hang(const RunData& run, std::vector<Advice>& advice);

}  // namespace rankfit
