#include <algorithm>
#include <functional>
#include <numeric>

#include "heuristics/exact/exact.hpp"
#include "heuristics/qap/assignment.hpp"

namespace rankfit {
namespace {

class BranchAndBound {
 public:
  BranchAndBound(const Traffic& traffic, const DistanceMatrix& matrix)
      : table_(matrix),
        ranks_(traffic.ranks),
        bytes_(ranks_, std::vector<std::uint64_t>(ranks_, 0)),
        by_distance_(matrix.slots),
        is_taken_(matrix.slots, false),
        placement_(ranks_) {
    for_each_pair(traffic, [&](const Flow& flow) {
      if (flow.from != flow.to) bytes_[flow.from.value][flow.to.value] = flow.volume.bytes;
    });
    std::vector<std::uint32_t> slots(matrix.slots);
    for (std::uint32_t slot = 0; slot < matrix.slots; ++slot) {
      std::iota(slots.begin(), slots.end(), 0);
      slots[slot] = slots.back();
      // However many of these are taken, enough are left for the ranks that are not yet placed.
      const auto end = slots.begin() + ranks_ - 1;
      std::partial_sort(slots.begin(), end, slots.end() - 1, [&](std::uint32_t a, std::uint32_t b) {
        return matrix.at(slot, a) < matrix.at(slot, b);
      });
      by_distance_[slot].assign(slots.begin(), end);
    }
    order_.resize(ranks_);
    std::iota(order_.begin(), order_.end(), 0);
  }

  ExactCost first_bound() { return price_assignment(estimates(0, free_slots()), table_.slots).total; }

  Solution run(const Search& search, const Placement& start) {
    order_by_ties();
    best_ = placement_ = start;
    for (std::size_t depth = 0; depth < ranks_; ++depth)
      best_cost_ += cost_to_placed(depth, order_[depth], start[order_[depth]].value);
    work_left_ = search.by_effort(3e8, 1e10, 1e11);
    const bool is_proven = branch(0, 0, search);
    return {best_, is_proven};
  }

 private:
  /// Each next rank is the one with most bytes to those before it, so that the bound rises early.
  void order_by_ties() {
    for (std::size_t depth = 0; depth < ranks_; ++depth) {
      const auto ties = [&](Vertex v) {
        WideCount sum = 0;
        for (std::size_t i = 0; i < ranks_; ++i)
          sum += (WideCount{bytes_[v][order_[i]]} + bytes_[order_[i]][v]) * (i < depth ? 4 : 1);
        return sum;
      };
      std::swap(order_[depth], *std::ranges::max_element(order_.begin() + static_cast<std::ptrdiff_t>(depth),
                                                         order_.end(), {}, ties));
    }
  }

  std::vector<std::uint32_t> free_slots() const {
    std::vector<std::uint32_t> slots;
    for (std::uint32_t slot = 0; slot < table_.slots; ++slot) {
      if (!is_taken_[slot]) slots.push_back(slot);
    }
    return slots;
  }

  ExactCost cost_to_placed(std::size_t depth, Vertex rank, std::uint32_t slot) const {
    WideCount cost = 0;
    for (const Vertex other : std::span(order_).first(depth)) {
      cost += WideCount{bytes_[rank][other]} * table_.at(slot, placement_[other].value) +
              WideCount{bytes_[other][rank]} * table_.at(placement_[other].value, slot);
    }
    return static_cast<ExactCost>(cost);
  }

  /// For each open rank and free slot: its cost to the placed ranks, and what it sends the open ones if those
  /// that get most are nearest.
  std::vector<ExactCost> estimates(std::size_t depth, std::span<const std::uint32_t> slots) const {
    const std::span<const Vertex> open = std::span(order_).subspan(depth);
    const std::size_t partners = open.size() - 1;
    std::vector<std::uint32_t> nearest;
    nearest.reserve(slots.size() * partners);
    for (const std::uint32_t slot : slots) {
      const std::size_t end = nearest.size() + partners;
      for (auto other = by_distance_[slot].begin(); nearest.size() < end; ++other) {
        if (!is_taken_[*other]) nearest.push_back(table_.at(slot, *other));
      }
    }
    std::vector<ExactCost> costs;
    costs.reserve(open.size() * slots.size());
    std::vector<std::uint64_t> sent(open.size());
    for (const Vertex rank : open) {
      std::ranges::transform(open, sent.begin(), [&](Vertex other) { return bytes_[rank][other]; });
      std::ranges::sort(sent, std::greater());
      for (std::size_t column = 0; column < slots.size(); ++column) {
        WideCount least = 0;
        for (std::size_t i = 0; i < partners && sent[i] > 0; ++i)
          least += WideCount{sent[i]} * nearest[column * partners + i];
        costs.push_back(cost_to_placed(depth, rank, slots[column]) + static_cast<ExactCost>(least));
      }
    }
    return costs;
  }

  /// Whether trading the two slots changes no distance.
  bool are_twins(std::uint32_t a, std::uint32_t b) const {
    for (std::uint32_t other = 0; other < table_.slots; ++other) {
      const std::uint32_t image = other == a ? b : other == b ? a : other;
      if (table_.at(a, other) != table_.at(b, image) || table_.at(other, a) != table_.at(image, b))
        return false;
    }
    return true;
  }

  /// Returns false if it had to give up.
  bool branch(std::size_t depth, ExactCost cost, const Search& search) {
    if (depth == ranks_) {
      best_cost_ = cost;
      best_ = placement_;
      return true;
    }
    const std::vector<std::uint32_t> slots = free_slots();
    work_left_ -= static_cast<double>((ranks_ - depth) * slots.size() * ranks_ + 100);
    if (work_left_ < 0 || search.expired()) return false;
    const std::vector<ExactCost> costs = estimates(depth, slots);
    const AssignmentPrices prices = price_assignment(costs, slots.size());
    std::vector<std::pair<ExactCost, std::uint32_t>> choices;
    for (std::size_t column = 0; column < slots.size(); ++column) {
      const ExactCost bound =
          cost + prices.total + costs[column] - prices.of_row[0] - prices.of_column[column];
      const auto is_twin = [&](const auto& choice) { return are_twins(choice.second, slots[column]); };
      if (bound < best_cost_ && std::ranges::none_of(choices, is_twin))
        choices.emplace_back(bound, slots[column]);
    }
    std::ranges::sort(choices);
    for (const auto& [bound, slot] : choices) {
      const ExactCost reached = cost + cost_to_placed(depth, order_[depth], slot);
      if (std::max(bound, reached) >= best_cost_) continue;
      placement_[order_[depth]] = Slot(slot);
      is_taken_[slot] = true;
      if (!branch(depth + 1, reached, search)) return false;
      is_taken_[slot] = false;
    }
    return true;
  }

  const DistanceMatrix& table_;
  std::uint32_t ranks_;
  std::vector<std::vector<std::uint64_t>> bytes_;
  std::vector<std::vector<std::uint32_t>> by_distance_;  // for each slot, the nearest others
  std::vector<Vertex> order_;                            // in which the ranks are placed
  std::vector<bool> is_taken_;
  Placement placement_;
  Placement best_;
  ExactCost best_cost_ = 0;
  double work_left_ = 0;
};

}  // namespace

Solution optimum_on_matrix(const Traffic& traffic, const DistanceMatrix& matrix, const Search& search,
                           const Placement& start) {
  return BranchAndBound(traffic, matrix).run(search, start);
}

WideCount assignment_bound(const Traffic& traffic, const DistanceMatrix& matrix) {
  return static_cast<WideCount>(BranchAndBound(traffic, matrix).first_bound());
}

}  // namespace rankfit
