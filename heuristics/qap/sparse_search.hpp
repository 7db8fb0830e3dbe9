#pragma once

#include "heuristics/problem.hpp"

namespace rankfit {

/// Searches on the sparse graph, for machines that are given by a distance matrix. A rank tries the slots
/// that are near those of its partners.
Refiner anneal_on_matrix, descend_on_matrix;

}  // namespace rankfit
