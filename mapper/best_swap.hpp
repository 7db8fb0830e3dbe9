#pragma once

#include <optional>

#include "heuristics/problem.hpp"

namespace rankfit {

struct Swap {
  Rank first;
  Rank second;
  WideCount gain;  // by how much the cost falls
};

struct SwapCheck {
  bool is_done;              // false if the job is too large and dense to try every swap
  std::optional<Swap> best;  // none if the placement is locally optimal
};

/// Like `evaluate`, this works on the traffic itself, exactly.
SwapCheck find_best_swap(const Traffic& traffic, const Machine& machine, const Placement& placement);

/// Swaps ranks until that check finds nothing, or the time is up.
void make_locally_optimal(const Traffic& traffic, const Machine& machine, const Search& search,
                          Placement& placement);

}  // namespace rankfit
