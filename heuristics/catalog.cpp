#include "heuristics/catalog.hpp"

#include <fmt/format.h>

#include <array>

#include "core/text.hpp"

namespace rankfit {

std::span<const Heuristic> catalog() {
  static constexpr std::array table{
      Heuristic{"auto", Role::portfolio, "the best of all the others and the launcher's default"},
      Heuristic{"block", Role::baseline, "rank i on slot i", map_block},
      Heuristic{"cyclic", Role::baseline, "deal the ranks out over the nodes", map_cyclic},
      Heuristic{"random", Role::baseline, "any slots, drawn by the seed", map_random},
      Heuristic{"metis", Role::constructor, "METIS bisections down the hierarchy", map_metis},
      Heuristic{"scotch", Role::constructor, "Scotch's mapping onto the tree", map_scotch},
      Heuristic{"spectral", Role::constructor, "Fiedler-vector bisections down the hierarchy", map_spectral},
      Heuristic{"greedy", Role::constructor, "fill each slot with the rank most drawn to it", map_greedy},
      Heuristic{"anneal", Role::refiner, "simulated annealing, level by level", nullptr, refine_by_annealing},
      Heuristic{"swap", Role::refiner, "swap and move ranks while that helps", nullptr, refine_by_swaps},
  };
  return table;
}

Chain parse_chain(std::string_view names, const Where& where) {
  Chain chain;
  for (const std::string_view name : split(names, '+')) {
    const std::span<const Heuristic> table = catalog();
    const Heuristic& heuristic = find_by_name(table, name, "heuristic", where);
    if (!chain.empty() && heuristic.role != Role::refiner) {
      throw InputError(where, fmt::format("{} would throw away the placement before it", quote(name)),
                       "put only refiners after a '+', as in 'metis+anneal'");
    }
    chain.push_back(&heuristic);
  }
  return chain;
}

}  // namespace rankfit
