#pragma once

#include <span>

#include "topology/machine.hpp"
#include "topology/network/network.hpp"

namespace rankfit {

/// The distance of two hosts under one switch, unless the user gives another.
inline constexpr std::uint32_t default_network_distance = 100;

/// Picks the machine's hosts out of the network: puts them in its order, and adds the tiers above them.
/// `distances` are those of one switch, of the tier above it, and so on; each further link adds half the
/// first.
void join_network(const Network& network, std::span<const std::uint32_t> distances, MachineParts& parts);

}  // namespace rankfit
