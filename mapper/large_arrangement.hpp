#pragma once

#include <span>

#include "heuristics/problem.hpp"

namespace rankfit {

/// Puts units, each with the ranks of one host, on more hosts than a matrix of distances should hold. The
/// slots are positions among the `places`. A grid is folded onto a torus; all else is mapped onto a tree of
/// halves, and then drawn together.
Placement arranged_at_large(const Traffic& traffic, const Machine& machine,
                            std::span<const std::uint32_t> places, const Search& search,
                            const Placement& start);

}  // namespace rankfit
