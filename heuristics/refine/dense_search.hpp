#pragma once

#include "heuristics/support/dense_state.hpp"

namespace rankfit {

/// The steps that the effort allows a search on a dense problem.
double dense_work(const DenseProblem& problem, const Search& search);

/// The temperature at which about `swaps` of all swaps from this state would be taken, though they lose.
float temperature_for(const DenseState& state, double swaps);

/// Cools geometrically over that much work. Returns the best placement that it has seen, silent ranks
/// included.
Placement anneal_densely(DenseState state, float hot, float cold, double work, const Search& search);

/// Taillard's robust tabu search; returns the same. Its first steps descend to a local optimum.
Placement search_with_tabus(DenseState state, double work, const Search& search);

}  // namespace rankfit
