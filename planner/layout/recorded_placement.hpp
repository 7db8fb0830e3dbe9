#pragma once

#include <optional>
#include <span>

#include "core/rank_load.hpp"
#include "topology/machine.hpp"

namespace rankfit {

/// Where the profiled ranks ran, carried over to this machine. The run's hosts, in the order of their lowest
/// ranks, become `hosts`, unless `by_name` is set and the machine has them all. A rank that had several slots
/// to run on takes the one that `usual` gives it if it can, and else another. Nothing unless the run had that
/// many hosts, and fits on them.
std::optional<Placement> recorded_placement(std::span<const RankLoad> loads, const Machine& machine,
                                            std::span<const std::uint32_t> hosts, bool by_name,
                                            const Placement& usual);

}  // namespace rankfit
