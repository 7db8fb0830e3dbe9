#pragma once

#include <ostream>

#include "analysis/difference.hpp"

namespace rankfit {

void write_diff_text(std::ostream& out, const RunDifference& difference, Scaling scaling);

}  // namespace rankfit
