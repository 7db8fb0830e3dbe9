#pragma once

#include "heuristics/problem.hpp"

namespace rankfit {

/// The level whose cut adds most to the cost.
std::size_t costliest_level(const Problem& problem, const Placement& placement);

/// Anneals each level from `top` down, with work in proportion to its part of the cost. Never raises the
/// cost.
void anneal_from(std::size_t top, const Problem& problem, const Search& search, Placement& placement);

}  // namespace rankfit
