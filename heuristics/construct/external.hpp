#pragma once

#include <string>

#include "heuristics/problem.hpp"

namespace rankfit {

/// Has another program place the ranks, by the protocol in docs/mapping.md. `command` is the program's path,
/// or else its name and arguments between blanks. Throws InputError if it fails or its answer is not valid.
Placement map_externally(const std::string& command, const Problem& problem, const Search& search,
                         const Placement& baseline);

}  // namespace rankfit
