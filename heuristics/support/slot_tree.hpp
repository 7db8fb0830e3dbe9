#pragma once

#include "topology/machine.hpp"

namespace rankfit {

/// A tree that stands in for a table of distances, so that the heuristics for trees can make a start on it.
class SlotTree {
 public:
  explicit SlotTree(const DistanceTable& table);

  const Machine& machine() const { return machine_; }

  /// Whether the tree has just the table's distances.
  bool is_exact() const { return is_exact_; }

  Placement to_table(const Placement& on_tree) const;
  Placement from_table(const Placement& on_table) const;

 private:
  std::vector<std::uint32_t> order_;  // the table's slot for each of the tree's
  Machine machine_;
  bool is_exact_ = true;
};

}  // namespace rankfit
