#pragma once

#include <string>
#include <vector>

namespace rankfit {

/// A program and its arguments.
using Command = std::vector<std::string>;

}  // namespace rankfit
