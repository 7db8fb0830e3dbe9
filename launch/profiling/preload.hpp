#pragma once

#include <vector>

#include "emitters/line/launch_line.hpp"

namespace rankfit {

/// The launch that gives the job's ranks these libraries, the runtime that fits them, and these variables.
/// The program is among the words of `programs`.
Launch with_runtime(const Command& command, const Command& programs, std::vector<std::string> libraries,
                    std::vector<Variable> variables);

}  // namespace rankfit
