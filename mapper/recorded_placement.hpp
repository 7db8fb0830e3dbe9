#pragma once

#include <optional>
#include <span>

#include "core/rank_load.hpp"
#include "topology/machine.hpp"

namespace rankfit {

/// Where the profiled ranks ran, carried over to this machine: to the hosts of the same names, or else to its
/// hosts in order. Nothing unless the run had as many hosts as the machine, and fits on them.
std::optional<Placement> recorded_placement(std::span<const RankLoad> loads, const Machine& machine);

}  // namespace rankfit
