#pragma once

#include "topology/machine.hpp"

namespace rankfit {

/// A tree that stands in for a distance matrix, so that the heuristics for trees can make a start on it.
class SlotTree {
 public:
  explicit SlotTree(const DistanceMatrix& matrix);

  /// For more hosts than a matrix should hold. Each is a slot, and the tree is never taken to be exact.
  SlotTree(const HostDistances& network, std::uint32_t hosts);

  const Machine& machine() const { return machine_; }

  const std::vector<std::uint32_t>& order() const { return order_; }

  /// Whether the tree has just the matrix's distances.
  bool is_exact() const { return is_exact_; }

  Placement to_matrix(const Placement& on_tree) const;
  Placement from_matrix(const Placement& on_matrix) const;

 private:
  std::vector<std::uint32_t> order_;  // the matrix's slot for each of the tree's
  Machine machine_;
  bool is_exact_ = true;
};

}  // namespace rankfit
