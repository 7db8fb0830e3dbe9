#pragma once

#include <optional>
#include <span>

#include "core/rank_load.hpp"
#include "topology/machine.hpp"

namespace rankfit {

enum class HostMatch { by_order, by_name };

/// Where the profiled ranks ran, carried over to this machine. The run's hosts, in the order of their lowest
/// ranks, become `hosts`, unless they are matched by name and the machine has them all. A rank that had
/// several slots to run on takes the one that `baseline` gives it if it can, and else another. Nothing unless
/// the run had that many hosts, and fits on them.
std::optional<Placement> recorded_placement(std::span<const RankLoad> loads, const Machine& machine,
                                            std::span<const std::uint32_t> hosts, HostMatch match,
                                            const Placement& baseline);

}  // namespace rankfit
