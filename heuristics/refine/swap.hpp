#pragma once

#include <cstdint>
#include <span>

#include "heuristics/problem.hpp"

namespace rankfit {

/// The swap refiner on a tree, for the ranks that are not marked. With no marks, all may move. With
/// classes, every slot must have a rank, and a rank trades only with one of its class.
void swap_all_but(const std::vector<bool>& is_fixed, const Problem& problem, const Search& search,
                  Placement& placement, std::span<const std::uint32_t> classes = {});

}  // namespace rankfit
