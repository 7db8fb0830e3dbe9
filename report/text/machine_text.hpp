#pragma once

#include <iosfwd>

#include "topology/machine.hpp"

namespace rankfit {

/// "32 ranks on 4 hosts with 32 slots; distances: package 1, node 10, network 100".
std::string describe_problem(std::uint32_t ranks, const Machine& machine);

/// The machine alone.
std::string describe_machine(const Machine& machine);

/// The network with its hosts, and then each shape of node, as trees.
void draw_machine(std::ostream& out, const Machine& machine);

}  // namespace rankfit
