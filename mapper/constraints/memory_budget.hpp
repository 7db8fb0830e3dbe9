#pragma once

#include <span>
#include <vector>

#include "heuristics/problem.hpp"

namespace rankfit {

/// The ranks' peak memory, against what each host has.
class MemoryBudget {
 public:
  /// Without any `needs`, everything fits.
  MemoryBudget(const Machine& machine, std::span<const std::uint64_t> needs);

  bool fits(const Placement& placement) const;
  std::span<const std::int64_t> needs() const { return needs_; }
  std::span<const std::int64_t> limits() const { return limits_; }

  /// Allows each host that this placement overfills as much more as it overfills the worst.
  void widen_to(const Placement& placement);

  /// Swaps heavy ranks for light ones, at the least cost for each byte, until all fit or no swap helps.
  void relieve(const std::vector<bool>& is_fixed, const Graph& graph, Placement& placement) const;

 private:
  class Relief;

  std::vector<std::int64_t> room_left(const Placement& placement) const;

  const Machine& machine_;
  std::vector<std::int64_t> needs_;
  std::vector<std::int64_t> limits_;
};

}  // namespace rankfit
