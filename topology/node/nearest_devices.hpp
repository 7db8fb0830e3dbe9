#pragma once

#include <span>
#include <vector>

#include "topology/machine.hpp"

namespace rankfit {

/// A device for each of these slots of one host: the nearest, as far as sharing them out evenly allows.
/// Empty if the host has none that a process can be set to.
/// With `only_nearest`, a far device rather stays idle than takes a share.
std::vector<const Device*> nearest_devices(const Machine& machine, std::span<const Slot> slots,
                                           const std::vector<Device>& devices, bool only_nearest);

}  // namespace rankfit
