#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include "core/rank_load.hpp"
#include "topology/machine.hpp"

// Where the profiled ranks ran, carried over to another machine.
namespace rankfit {

/// The host of each rank, if the run's hosts become these in the order of their lowest ranks. Nothing unless
/// it had that many.
std::optional<std::vector<std::uint32_t>> recorded_hosts_as(std::span<const RankLoad> loads,
                                                            std::span<const std::uint32_t> hosts);

/// Whether a machine's number of hosts is the user's wish for the job.
enum class HostCount { chosen, any };

/// The same by name, if the machine has them all, and else on its first hosts. Nothing if it has too few, or
/// if more were chosen.
std::optional<std::vector<std::uint32_t>> recorded_hosts_on(std::span<const RankLoad> loads,
                                                            const Machine& machine, HostCount count);

/// The ranks on those hosts, which must have room. One that had several slots to run on takes the one that
/// `baseline` gives it if it can, and else another.
Placement recorded_placement(std::span<const RankLoad> loads, std::span<const std::uint32_t> host_of,
                             const Machine& machine, const Placement& baseline);

}  // namespace rankfit
