#pragma once

#include "heuristics/problem.hpp"

namespace rankfit {

/// Searches on the sparse graph, for machines that are given by a table of distances. A rank tries the slots
/// that are near those of its partners.
Refiner anneal_on_table, descend_on_table;

}  // namespace rankfit
