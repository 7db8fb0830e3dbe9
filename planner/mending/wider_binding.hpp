#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include "topology/node/node.hpp"

namespace rankfit {

/// One rank of a host.
struct RankDemand {
  std::vector<std::uint32_t> cpus;  // as typed, ascending
  std::uint32_t threads;            // that are busy
};

/// Whether some ranks have more busy threads than CPUs between them.
bool is_crowded(std::span<const RankDemand> ranks);

/// Whether two ranks have a CPU in common.
bool share_cpus(std::span<const RankDemand> ranks);

/// Whole cores for each rank, by their positions in the node: one for each thread as far as they go round,
/// within the smallest cache or memory domain that has room. A rank stays in its memory domain if the
/// launcher had spread the ranks, and is otherwise put near its GPU. Nothing if a rank would lose by that.
std::optional<std::vector<CoreRange>> cores_for_threads(const Node& node, std::span<const RankDemand> ranks);

/// How many of the ranks' threads can run at once on these cores, and on their CPUs as typed.
double running_threads(const Node& node, std::span<const RankDemand> ranks, std::span<const CoreRange> cores);
double running_threads(std::span<const RankDemand> ranks);

}  // namespace rankfit
