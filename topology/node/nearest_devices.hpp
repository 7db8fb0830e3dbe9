#pragma once

#include <map>
#include <span>
#include <vector>

#include "topology/machine.hpp"

namespace rankfit {

/// Gives each of a host's slots a device: the nearest, as far as sharing them out evenly allows.
class NearestDevices {
 public:
  /// With `only_nearest`, a far device rather stays idle than takes a share.
  NearestDevices(const Machine& machine, std::vector<Device> Node::*kind, bool only_nearest)
      : machine_(machine), kind_(kind), only_nearest_(only_nearest) {}

  /// For some slots of one host, in order. Empty if the host has no device that a process can be set to.
  const std::vector<const Device*>& of(std::span<const Slot> slots);

 private:
  const Machine& machine_;
  std::vector<Device> Node::*kind_;
  bool only_nearest_;
  std::map<std::pair<const Node*, std::vector<std::uint32_t>>, std::vector<const Device*>> by_shape_;
};

}  // namespace rankfit
