#pragma once

#include <array>
#include <vector>

#include "topology/machine.hpp"

namespace rankfit {

/// The ways from a machine's slots to its memory, each of which saturates at a bandwidth of its own: the NUMA
/// domains, and the L3 caches of a domain that has several.
class MemoryMap {
 public:
  explicit MemoryMap(const Machine& machine);

  std::uint32_t ways() const { return static_cast<std::uint32_t>(seconds_per_byte_.size()); }

  /// Calls `load` with each way that the bytes take, and with their seconds on it.
  template <class AddLoad>
  void draw(Slot slot, double bytes, AddLoad load) const {
    for (const std::uint32_t way : ways_of_slot_[slot.value]) {
      if (way != none) load(way, bytes * seconds_per_byte_[way]);
    }
  }

 private:
  static constexpr std::uint32_t none = UINT32_MAX;

  std::vector<std::array<std::uint32_t, 2>> ways_of_slot_;
  std::vector<double> seconds_per_byte_;
};

}  // namespace rankfit
