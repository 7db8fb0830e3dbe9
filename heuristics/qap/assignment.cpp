#include "heuristics/qap/assignment.hpp"

#include <algorithm>
#include <numeric>

namespace rankfit {

AssignmentPrices price_assignment(std::span<const ExactCost> costs, std::size_t columns) {
  constexpr std::size_t none = ~std::size_t{0};
  const std::size_t rows = costs.size() / columns;
  AssignmentPrices prices{0, std::vector<ExactCost>(rows, 0), std::vector<ExactCost>(columns, 0)};
  std::vector<std::size_t> holder(columns, none);
  std::vector<std::size_t> previous(columns);  // the column whose holder would move to this one
  std::vector<std::size_t> order(columns);     // the settled columns come first
  std::vector<ExactCost> reach(columns);
  for (std::size_t newcomer = 0; newcomer < rows; ++newcomer) {
    std::iota(order.begin(), order.end(), 0);
    std::ranges::fill(reach, ExactCost{1} << 126);
    std::size_t settled = 0;
    std::size_t column = none;
    ExactCost distance = 0;
    for (std::size_t row = newcomer; row != none; row = holder[column]) {
      std::size_t nearest = settled;
      for (std::size_t i = settled; i < columns; ++i) {
        const std::size_t next = order[i];
        const ExactCost via =
            distance + costs[row * columns + next] - prices.of_row[row] - prices.of_column[next];
        if (via < reach[next]) {
          reach[next] = via;
          previous[next] = column;
        }
        if (reach[next] < reach[order[nearest]]) nearest = i;
      }
      std::swap(order[settled], order[nearest]);
      column = order[settled++];
      distance = reach[column];
    }
    prices.total += distance;
    prices.of_row[newcomer] = distance;
    for (const std::size_t passed : std::span(order).first(settled - 1)) {
      prices.of_row[holder[passed]] += distance - reach[passed];
      prices.of_column[passed] -= distance - reach[passed];
    }
    for (; column != none; column = previous[column])
      holder[column] = previous[column] == none ? newcomer : holder[previous[column]];
  }
  return prices;
}

}  // namespace rankfit
