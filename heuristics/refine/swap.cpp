#include "heuristics/refine/swap.hpp"

#include <algorithm>
#include <numeric>

#include "core/parallel.hpp"
#include "heuristics/catalog.hpp"
#include "heuristics/support/gain_table.hpp"

namespace rankfit {
namespace {

/// A rank looks at the slots around each of its partners, out to the largest groups of at most this size.
constexpr std::uint32_t widest_neighbourhood = 128;
constexpr std::size_t ranks_per_task = 128;

class SwapSearch {
 public:
  SwapSearch(const Problem& problem, const std::vector<bool>& is_fixed,
             std::span<const std::uint32_t> classes, Placement placement)
      : graph_(problem.graph),
        machine_(problem.machine),
        is_fixed_(is_fixed),
        classes_(classes),
        table_(problem, std::move(placement)) {
    const std::vector<Level>& levels = machine_.levels();
    while (reach_ + 1 < levels.size() && levels[reach_ + 1].slots(0).size() <= widest_neighbourhood) ++reach_;
  }

  const Placement& placement() const { return table_.placement(); }

  /// Finds each rank's best move in parallel, and makes those that still gain, in order, so that the result
  /// does not depend on the threads. Returns the ranks whose gains have changed.
  std::vector<Vertex> improve(const std::vector<Vertex>& ranks, const Search& search) {
    std::vector<std::optional<Slot>> targets(ranks.size());
    parallel_for((ranks.size() + ranks_per_task - 1) / ranks_per_task, [&](std::size_t task) {
      if (search.expired()) return;
      const std::size_t end = std::min(ranks.size(), (task + 1) * ranks_per_task);
      for (std::size_t i = task * ranks_per_task; i < end; ++i) targets[i] = best_target(ranks[i]);
    });
    std::vector<bool> changed(graph_.size(), false);
    const auto mark_around = [&](Vertex rank) {
      changed[rank] = true;
      for (const Edge& edge : graph_.edges(rank)) changed[edge.to] = true;
    };
    for (std::size_t i = 0; i < ranks.size() && (i % ranks_per_task != 0 || !search.expired()); ++i) {
      if (!targets[i]) continue;
      mark_around(ranks[i]);
      if (table_.gain(ranks[i], *targets[i]) <= 0) continue;
      if (const auto other = table_.occupant(*targets[i])) mark_around(*other);
      table_.apply(ranks[i], *targets[i]);
    }
    std::vector<Vertex> again;
    for (Vertex rank = 0; rank < graph_.size(); ++rank) {
      if (changed[rank]) again.push_back(rank);
    }
    return again;
  }

 private:
  /// In a huge innermost group, each rank looks at a different part.
  static SlotRange window_for(Vertex rank, SlotRange slots) {
    if (slots.size() <= 2 * widest_neighbourhood) return slots;
    const std::uint32_t first = slots.begin + Random(rank).below(slots.size() - widest_neighbourhood + 1);
    return {first, first + widest_neighbourhood};
  }

  bool is_fixed(std::optional<Vertex> rank) const { return !is_fixed_.empty() && rank && is_fixed_[*rank]; }

  bool may_trade(Vertex rank, std::optional<Vertex> other) const {
    return !is_fixed(other) && (classes_.empty() || classes_[rank] == classes_[other.value()]);
  }

  std::optional<Slot> best_target(Vertex rank) const {
    if (is_fixed(rank)) return std::nullopt;
    std::vector<std::uint32_t> areas;
    for (const Edge& edge : graph_.edges(rank))
      areas.push_back(machine_.group_of(placement()[edge.to], reach_));
    std::ranges::sort(areas);
    areas.erase(std::unique(areas.begin(), areas.end()), areas.end());

    std::optional<Slot> best;
    Weight best_gain = 0;
    for (const std::uint32_t area : areas) {
      const SlotRange slots = window_for(rank, machine_.levels()[reach_].slots(area));
      for (Slot slot(slots.begin); slot.value < slots.end;) {
        const std::uint32_t group_end = std::min(slots.end, machine_.group_around(slot, 0).end);
        if (table_.own_gain(rank, slot) <= 0) slot.value = group_end;
        for (; slot.value < group_end; ++slot.value) {
          if (const Weight gain = table_.gain(rank, slot);
              gain > best_gain && may_trade(rank, table_.occupant(slot))) {
            best_gain = gain;
            best = slot;
          }
        }
      }
    }
    return best;
  }

  const Graph& graph_;
  const Machine& machine_;
  const std::vector<bool>& is_fixed_;
  std::span<const std::uint32_t> classes_;
  GainTable table_;
  std::size_t reach_ = 0;
};

}  // namespace

void refine_by_swaps(const Problem& problem, const Search& search, Placement& placement) {
  swap_all_but({}, problem, search, placement);
}

void swap_all_but(const std::vector<bool>& is_fixed, const Problem& problem, const Search& search,
                  Placement& placement, std::span<const std::uint32_t> classes) {
  SwapSearch swaps(problem, is_fixed, classes, std::move(placement));
  std::vector<Vertex> all(problem.ranks());
  std::iota(all.begin(), all.end(), 0);
  std::vector<Vertex> pending;
  for (int round = 0; round < search.by_effort(8, 50, 200) && !search.expired(); ++round) {
    // A move can open one for a rank that is no partner of the moved, so only a full round proves the end.
    const bool full_round = pending.empty();
    pending = swaps.improve(full_round ? all : pending, search);
    if (full_round && pending.empty()) break;
  }
  placement = swaps.placement();
}

}  // namespace rankfit
