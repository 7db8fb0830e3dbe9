#pragma once

#include <hwloc.h>

#include <span>

#include "topology/node/node.hpp"

namespace rankfit {

/// What stands for one GPU in hwloc.
struct GpuObjects {
  hwloc_obj_t card;
  hwloc_obj_t own = nullptr;  // its partition or tile, by the maker's library
};

/// From hwloc's matrices of bandwidths. `gpus` has an entry for each of the node's.
void add_gpu_links(hwloc_topology_t topology, std::span<const GpuObjects> gpus, Node& node);

}  // namespace rankfit
