#pragma once

#include <optional>

#include "heuristics/construct/grid/stencil.hpp"
#include "topology/machine.hpp"

namespace rankfit {

/// A mesh or torus network, with the same number of slots at each point.
struct Lattice {
  /// The first is the number of slots at a point.
  std::vector<std::uint32_t> extents;
  /// By their coordinates, of which the first changes fastest.
  std::vector<Slot> slots;
};

std::optional<Lattice> recognise_lattice(const DistanceMatrix& matrix);

/// If these hosts fill a box of the machine's torus. Its slots are their positions in the list.
std::optional<Lattice> lattice_of_hosts(const Machine& machine, std::span<const std::uint32_t> hosts);

}  // namespace rankfit
