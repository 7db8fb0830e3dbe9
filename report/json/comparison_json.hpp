#pragma once

#include <ostream>
#include <span>

#include "measure/quality/comparison.hpp"

namespace rankfit {

void write_comparison_json(std::ostream& out, std::span<const HeuristicResult> results);

}  // namespace rankfit
