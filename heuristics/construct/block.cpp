#include "heuristics/catalog.hpp"

namespace rankfit {

Placement map_block(const Problem& problem, const Search& /*search*/) {
  Placement placement;
  for (std::uint32_t rank = 0; rank < problem.ranks(); ++rank) placement.emplace_back(rank);
  return placement;
}

}  // namespace rankfit
