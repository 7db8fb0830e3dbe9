#pragma once

#include <optional>
#include <vector>

#include "heuristics/problem.hpp"

namespace rankfit {

/// A placement under local search. It keeps, for each rank and level, the weight that the rank has to each
/// group, so a move is priced by a few look-ups and made in time that follows the ranks' degrees.
class GainTable {
 public:
  GainTable(const Problem& problem, Placement placement);

  const Placement& placement() const { return placement_; }
  std::optional<Vertex> occupant(Slot slot) const {
    return occupants_[slot.value] == nobody ? std::nullopt : std::optional(occupants_[slot.value]);
  }

  /// How much the cost falls if the rank goes to the slot and the slot's occupant, if any, takes its place.
  Weight gain(Vertex rank, Slot to) const;

  /// The rank's own part of that, which is the same for all slots of an innermost group. A swap that gains
  /// has a positive own gain for one of its two ranks.
  Weight own_gain(Vertex rank, Slot to) const;

  /// Makes the move that `gain` prices.
  void apply(Vertex rank, Slot to);

 private:
  static constexpr Vertex nobody = ~0U;

  struct Tie {
    std::uint32_t group;
    Weight weight;
  };

  /// One rank's ties at one level: indexed by group if it has room for all, else a short unordered list.
  struct Row {
    std::size_t first;
    std::uint32_t size;
    bool indexed;
  };

  Weight tie(Vertex rank, std::size_t level, std::uint32_t group) const;
  void add_tie(Vertex rank, std::size_t level, std::uint32_t group, Weight change);
  void relocate(Vertex rank, Slot to);

  const Graph& graph_;
  const Machine& machine_;
  std::vector<Weight> savings_;  // for each level but the last: the distance saved by sharing its group
  Placement placement_;
  std::vector<Vertex> occupants_;
  std::vector<Row> rows_;
  std::vector<Tie> ties_;
};

}  // namespace rankfit
