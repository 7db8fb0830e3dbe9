#pragma once

#include "analysis/advice/advice.hpp"

namespace rankfit {

/// Another number of ranks or threads may be faster. It builds on the advice about threads, and so comes
/// after that.
void advise_on_layout(const RunData& run, std::vector<Advice>& advice);

}  // namespace rankfit
