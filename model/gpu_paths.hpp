#pragma once

#include <optional>
#include <vector>

#include "core/gpu_traffic.hpp"
#include "topology/machine.hpp"

namespace rankfit {

/// Within a host NCCL finds its own ring, which is taken to follow the slots.
PlaceOfMember members_at(const Machine& machine, const Placement& placement);

/// The traffic as it is under one placement.
class PlacedTraffic {
 public:
  PlacedTraffic(const Traffic& traffic, const Machine& machine, const Placement& placement);

  const Traffic& operator*() const { return expanded_ ? *expanded_ : given_; }

 private:
  const Traffic& given_;
  std::optional<Traffic> expanded_;
};

/// Which GPU each rank has under one placement, and how fast those of a host reach each other.
class GpuPaths {
 public:
  /// A slot has the GPU that the machine gives it, or else the nearest, as 'rankfit bind' shares them out.
  GpuPaths(const Machine& machine, const Placement& placement);

  /// Its position in the node's list; nothing on a node without GPUs.
  std::optional<std::uint32_t> gpu_of(Rank rank) const { return gpus_[rank.value]; }

  /// For two ranks of one host.
  double seconds_per_byte(Rank from, Rank to) const;

  /// On its way to a NIC, or to a GPU that no link leads to.
  double seconds_over_pcie() const { return seconds_over_pcie_; }

 private:
  const Machine& machine_;
  const Placement& placement_;
  std::vector<std::optional<std::uint32_t>> gpus_;
  double seconds_over_pcie_;
};

}  // namespace rankfit
