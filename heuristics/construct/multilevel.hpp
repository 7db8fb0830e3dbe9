#pragma once

#include "heuristics/construct/multisection.hpp"

namespace rankfit {

/// Contracts heavy edges until the graph is small, cuts that, and refines the cut on the way back.
Sides bisect_by_contraction(const Split& split, std::uint32_t attempt, std::uint64_t seed);

}  // namespace rankfit
