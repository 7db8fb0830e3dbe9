#pragma once

#include <span>
#include <vector>

#include "heuristics/exact/exact.hpp"

namespace rankfit {

/// The cheapest way to give each row a column of its own. Forcing a row onto a column costs at least
/// cost - row price - column price more than the total.
struct AssignmentPrices {
  ExactCost total = 0;
  std::vector<ExactCost> of_row;
  std::vector<ExactCost> of_column;
};

/// `costs` is row by row, with no more rows than columns. By shortest augmenting paths.
AssignmentPrices price_assignment(std::span<const ExactCost> costs, std::size_t columns);

}  // namespace rankfit
