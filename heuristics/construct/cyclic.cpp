#include <algorithm>

#include "heuristics/catalog.hpp"

namespace rankfit {

Placement map_cyclic(const Problem& problem, const Search& /*search*/) {
  const Machine& machine = problem.machine;
  Placement placement;
  for (std::uint32_t slot = 0; slot < machine.slots(); ++slot) placement.emplace_back(slot);
  std::ranges::stable_sort(placement, {}, [&](Slot slot) {
    return slot.value - machine.group_around(slot, machine.host_level()).begin;
  });
  placement.resize(problem.ranks());
  return placement;
}

}  // namespace rankfit
