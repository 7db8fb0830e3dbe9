#pragma once

#include <functional>
#include <optional>

#include "heuristics/construct/grid/stencil.hpp"
#include "heuristics/problem.hpp"
#include "heuristics/qap/lattice.hpp"

namespace rankfit {

/// Lays a stencil's axes along those of the mesh or torus that the machine's matrix describes, folding them
/// where the shapes differ. Nothing if the matrix is no such network, or the grid fits it in no way.
std::optional<Placement> fold_onto_lattice(const Problem& problem, const Search& search,
                                           const std::vector<Axis>& axes);

/// The same for a known lattice. `turns` foldings are tried.
std::optional<Placement> fold_onto(const Lattice& lattice, const std::vector<Axis>& axes, double turns,
                                   const Search& search,
                                   const std::function<Weight(const Placement&)>& cost_of);

/// The first, or else boxes on a tree that stands in for the matrix.
Constructor map_grid_on_matrix;

}  // namespace rankfit
