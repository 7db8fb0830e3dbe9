#pragma once

#include <cstdint>
#include <vector>

#include "topology/node/node.hpp"

namespace rankfit {

/// The first core of each slot, in the order in which a node that is not full should use them: fast cores
/// first, and the packages, memory domains and caches in turn. Slots keep inside the smallest groups that
/// leave room for the ranks.
std::vector<std::uint32_t> spread_slots(const Node& node, std::uint32_t cores_per_rank, std::uint32_t ranks);

}  // namespace rankfit
