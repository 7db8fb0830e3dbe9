#pragma once

#include <span>
#include <string_view>
#include <vector>

#include "core/error.hpp"
#include "heuristics/problem.hpp"

namespace rankfit {

Constructor map_block, map_cyclic, map_random, map_greedy, map_scotch, map_metis, map_spectral;
Refiner refine_by_swaps, refine_by_annealing;

enum class Role {
  baseline,     ///< Makes a placement without looking at the traffic.
  constructor,  ///< Makes a placement from the traffic.
  refiner,      ///< Improves the placement before it in a chain, or else the launcher's default.
  portfolio,    ///< Stands for all the others; the mapper runs it.
};

struct Heuristic {
  std::string_view name;
  Role role;
  std::string_view summary;
  Constructor* construct = nullptr;
  Refiner* refine = nullptr;
};

std::span<const Heuristic> catalog();

/// Any heuristic, and then refiners.
using Chain = std::vector<const Heuristic*>;

/// Reads names joined by '+', such as "metis+anneal".
Chain parse_chain(std::string_view names, const Where& where);

}  // namespace rankfit
