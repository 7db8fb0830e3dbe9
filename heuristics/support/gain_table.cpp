#include "heuristics/support/gain_table.hpp"

#include <algorithm>

namespace rankfit {

GainTable::GainTable(const Problem& problem, Placement placement)
    : graph_(problem.graph),
      machine_(problem.machine),
      placement_(std::move(placement)),
      occupants_(machine_.slots(), nobody) {
  const std::vector<Level>& levels = machine_.levels();
  for (std::size_t level = 0; level + 1 < levels.size(); ++level) {
    savings_.push_back(Weight{levels[level + 1].distance} - levels[level].distance);
  }
  std::size_t tie_count = 0;
  for (Vertex rank = 0; rank < graph_.size(); ++rank) {
    occupants_[placement_[rank].value] = rank;
    const std::size_t degree = graph_.edges(rank).size();
    for (std::size_t level = 0; level < savings_.size(); ++level) {
      const bool indexed = levels[level].groups() <= 2 * degree;
      rows_.push_back({tie_count, 0, indexed});
      tie_count += indexed ? levels[level].groups() : degree;
    }
  }
  ties_.resize(tie_count);
  for (Vertex rank = 0; rank < graph_.size(); ++rank) {
    for (const Edge& edge : graph_.edges(rank)) {
      for (std::size_t level = 0; level < savings_.size(); ++level) {
        add_tie(rank, level, machine_.group_of(placement_[edge.to], level), edge.weight);
      }
    }
  }
}

Weight GainTable::tie(Vertex rank, std::size_t level, std::uint32_t group) const {
  const Row& row = rows_[rank * savings_.size() + level];
  if (row.indexed) return ties_[row.first + group].weight;
  for (std::size_t i = row.first; i < row.first + row.size; ++i) {
    if (ties_[i].group == group) return ties_[i].weight;
  }
  return 0;
}

void GainTable::add_tie(Vertex rank, std::size_t level, std::uint32_t group, Weight change) {
  Row& row = rows_[rank * savings_.size() + level];
  if (row.indexed) {
    ties_[row.first + group].weight += change;
    return;
  }
  for (std::size_t i = row.first; i < row.first + row.size; ++i) {
    if (ties_[i].group != group) continue;
    ties_[i].weight += change;
    if (ties_[i].weight == 0) ties_[i] = ties_[row.first + --row.size];
    return;
  }
  ties_[row.first + row.size++] = {group, change};
}

Weight GainTable::own_gain(Vertex rank, Slot to) const {
  const Slot from = placement_[rank];
  Weight gain = 0;
  for (std::size_t level = 0; machine_.group_of(from, level) != machine_.group_of(to, level); ++level) {
    gain += savings_[level] * (tie(rank, level, machine_.group_of(to, level)) -
                               tie(rank, level, machine_.group_of(from, level)));
  }
  return gain;
}

Weight GainTable::gain(Vertex rank, Slot to) const {
  const Vertex other = occupants_[to.value];
  if (other == nobody || other == rank) return own_gain(rank, to);
  const Slot from = placement_[rank];
  // Each own gain counts the other rank as a new neighbour, though the two stay as far apart as before.
  const Weight unchanged = Weight{machine_.distance(from, to)} - machine_.levels().front().distance;
  return own_gain(rank, to) + own_gain(other, from) - 2 * unchanged * graph_.weight_between(rank, other);
}

void GainTable::relocate(Vertex rank, Slot to) {
  const Slot from = placement_[rank];
  for (std::size_t level = 0; machine_.group_of(from, level) != machine_.group_of(to, level); ++level) {
    for (const Edge& edge : graph_.edges(rank)) {
      add_tie(edge.to, level, machine_.group_of(from, level), -edge.weight);
      add_tie(edge.to, level, machine_.group_of(to, level), edge.weight);
    }
  }
  placement_[rank] = to;
}

void GainTable::apply(Vertex rank, Slot to) {
  const Slot from = placement_[rank];
  if (const Vertex other = occupants_[to.value]; other != nobody) relocate(other, from);
  relocate(rank, to);
  std::swap(occupants_[from.value], occupants_[to.value]);
}

}  // namespace rankfit
