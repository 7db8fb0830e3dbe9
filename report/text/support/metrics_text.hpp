#pragma once

#include <string>

#include "core/ids.hpp"

namespace rankfit {

/// A line of a summary.
std::string labelled(std::string_view label, std::string_view text);

/// A bound under half of the cost is more likely to be loose than to show a gain.
bool is_telling_bound(WideCount lower_bound, WideCount cost);

/// "gap 12.5%: at most that is left to gain", of the cost.
std::string gap(WideCount lower_bound, WideCount cost);

}  // namespace rankfit
