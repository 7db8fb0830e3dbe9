#pragma once

#include <hwloc.h>

#include "topology/node/node.hpp"

namespace rankfit {

/// Adds the GPUs and network adapters to a node that has its cores.
void add_devices(hwloc_topology_t topology, Node& node);

}  // namespace rankfit
