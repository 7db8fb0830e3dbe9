#include "core/statistics/random.hpp"

#include "heuristics/catalog.hpp"

namespace rankfit {

Placement map_random(const Problem& problem, const Search& search) {
  Placement placement;
  for (std::uint32_t slot = 0; slot < problem.machine.slots(); ++slot) placement.emplace_back(slot);
  Random(search.seed).shuffle(placement);
  placement.resize(problem.ranks());
  return placement;
}

}  // namespace rankfit
