#pragma once

#include <string>
#include <vector>

#include "core/traffic.hpp"

namespace rankfit {

/// Whether standard output is a terminal that may have colours. NO_COLOR forbids them.
bool may_use_colour();

/// A small picture of the bytes on a log scale, with senders down and receivers across. It has no lines if
/// there are no bytes.
struct HeatMap {
  std::vector<std::string> lines;
  std::size_t width = 0;  // on the screen
  std::string scale;
};
HeatMap heat_map_of(const Traffic& traffic, bool has_colour);

}  // namespace rankfit
