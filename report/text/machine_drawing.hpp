#pragma once

#include <iosfwd>

#include "topology/machine.hpp"

namespace rankfit {

/// The network with its hosts, and then each shape of node, as trees.
void draw_machine(std::ostream& out, const Machine& machine);

}  // namespace rankfit
