#pragma once

#include <span>
#include <string_view>
#include <vector>

#include "core/error.hpp"
#include "heuristics/problem.hpp"

namespace rankfit {

Constructor map_block, map_cyclic, map_random, map_greedy, map_scotch, map_metis, map_spectral,
    map_multilevel, map_grid;
Refiner refine_by_swaps, refine_by_annealing, refine_by_moving_groups, refine_by_tabu_search,
    refine_by_population;

enum class Role {
  baseline,     ///< Makes a placement without looking at the traffic.
  constructor,  ///< Makes a placement from the traffic.
  refiner,      ///< Improves the placement before it in a chain, or else the launcher's default.
  portfolio,    ///< Stands for all the others; the mapper runs it.
  exact,        ///< Proves its result to be the best.
  external,     ///< Stands for a program of the user's.
};

/// A constructor, or else a refiner.
struct Step {
  Constructor* construct = nullptr;
  Refiner* refine = nullptr;
};

struct Heuristic {
  /// What it makes of `start`, which a constructor ignores.
  Placement apply(const Problem& problem, const Search& search, Placement start) const;

  std::string_view name;
  Role role;
  std::string_view summary;
  Step on_tree{};
  Step on_matrix{};  // without one, it works on a tree that stands in for the distance matrix
  std::uint32_t most_ranks = max_ranks;
  std::uint32_t most_slots = max_slots;

  bool can_take(std::uint32_t ranks, std::uint32_t slots) const {
    return ranks <= most_ranks && slots <= most_slots;
  }
};

std::span<const Heuristic> catalog();

/// Any heuristic, and then refiners.
struct Chain {
  std::vector<const Heuristic*> steps;
  std::string program;  // for an external first step
  Where where;

  /// The name of the first step, or of the whole chain, as the user would write it.
  std::string first_name() const;
  std::string name() const;
};

/// Reads names joined by '+', such as "metis+anneal" or "exec:./mine+swap".
Chain parse_chain(std::string_view names, const Where& where);

}  // namespace rankfit
