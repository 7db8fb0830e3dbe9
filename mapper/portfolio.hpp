#pragma once

#include <vector>

#include "heuristics/problem.hpp"
#include "mapper/pool.hpp"

namespace rankfit {

/// What `auto` does on a tree: it starts from several placements, and gives more work to fewer of them.
/// Returns the few that it ends with, for the caller to judge by the exact cost.
std::vector<Candidate> run_tree_portfolio(const Problem& problem, const Search& search,
                                          const Candidate& baseline);

/// The same, without a second attempt on fewer hosts for a job in which all ranks talk.
std::vector<Candidate> run_on_tree(const Problem& full, Search search, const Candidate& baseline);

}  // namespace rankfit
