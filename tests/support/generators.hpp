#pragma once

#include <string>

#include "core/random.hpp"
#include "core/traffic.hpp"
#include "topology/machine.hpp"

namespace rankfit::test {

Machine hierarchy(const std::string& counts, const std::string& distances = "");
Machine cluster(const std::string& node, const std::string& hosts, std::uint32_t cores_per_rank = 1);

/// A tree of one to four levels, or hosts with unequal slot counts.
Machine random_machine(Random& random);

/// Sparse, with volumes from 1 to 10^15 bytes, and sometimes an exchange.
Traffic random_traffic(Random& random, std::uint32_t ranks);

/// A periodic 2-D stencil whose ranks are numbered at random.
Traffic shuffled_grid(std::uint32_t side, std::uint64_t bytes);

Placement random_placement(Random& random, std::uint32_t ranks, const Machine& machine);

/// J by its definition.
WideCount plain_cost(const Traffic& traffic, const Machine& machine, const Placement& placement);

}  // namespace rankfit::test
