#pragma once

#include <string>

#include "heuristics/problem.hpp"

namespace rankfit {

struct Candidate {
  std::string made_by;
  Placement placement;
  Weight cost = 0;
};

/// What `auto` does: it starts from several placements, and gives more work to fewer of them. Returns the few
/// that it ends with, for the caller to judge by the exact cost.
std::vector<Candidate> run_portfolio(const Problem& problem, const Search& search, const Candidate& baseline);

}  // namespace rankfit
