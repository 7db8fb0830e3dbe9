#pragma once

#include "heuristics/problem.hpp"

namespace rankfit {

/// The swap refiner on a tree, for the ranks that are not marked. With no marks, all may move.
void swap_all_but(const std::vector<bool>& is_fixed, const Problem& problem, const Search& search,
                  Placement& placement);

}  // namespace rankfit
