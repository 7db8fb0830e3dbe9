#pragma once

#include <cstdint>
#include <string>

#include "topology/node/node.hpp"

// The devices of each make, with the variables that select them.
namespace rankfit {

enum class GpuMaker { nvidia, amd, intel };

/// `number` counts the maker's GPUs in the order of their PCI addresses.
Device gpu_of(GpuMaker maker, std::uint64_t number);

/// An InfiniBand, RoCE or Omni-Path adapter, such as mlx5_0, on that port.
Device fabric_adapter(const std::string& name, int port);

}  // namespace rankfit
