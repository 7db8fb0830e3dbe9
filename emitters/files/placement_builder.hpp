#pragma once

#include <vector>

#include "core/io/line_reader.hpp"
#include "topology/machine.hpp"

namespace rankfit {

/// Collects a placement from a file, and refuses what is not one rank to a slot.
class PlacementBuilder {
 public:
  PlacementBuilder(const Machine& machine, std::uint32_t ranks);

  bool is_free(Slot slot) const { return occupants_[slot.value] == nobody; }

  /// The lowest rank without a slot, for files that list the ranks in order.
  Rank next_rank(const Where& where) const;

  void assign(Rank rank, Slot slot, const Where& where);

  /// `end` is the end of the file.
  Placement finish(const Where& end) &&;

 private:
  static constexpr std::uint32_t nobody = ~0U;

  const Machine& machine_;
  Placement placement_;
  std::vector<std::uint32_t> occupants_;
  std::uint32_t assigned_ = 0;
};

}  // namespace rankfit
