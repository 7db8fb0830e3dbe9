#include "mapper/best_swap.hpp"

#include <algorithm>
#include <numeric>

namespace rankfit {
namespace {

using Gain = __int128;

constexpr double most_exchange_pairs = 4e7;
constexpr double most_steps = 1e10;
constexpr std::size_t block_size = 64;

/// Each flow, at both of its ends.
class Partners {
 public:
  struct Arc {
    Vertex partner;
    bool is_outgoing;
    std::uint64_t bytes;
  };

  /// An all-to-all among all ranks is left out, since no swap changes what it costs.
  explicit Partners(const Traffic& traffic) : first_(traffic.ranks + 1, 0) {
    const auto for_each_arc = [&](auto visit) {
      const auto visit_flow = [&](Rank from, Rank to, std::uint64_t bytes) {
        if (from == to || bytes == 0) return;
        visit(from.value, Arc{to.value, true, bytes});
        visit(to.value, Arc{from.value, false, bytes});
      };
      for (const Flow& flow : traffic.flows) visit_flow(flow.from, flow.to, flow.volume.bytes);
      for (const AllToAll& all_to_all : traffic.all_to_alls) {
        if (all_to_all.members.size() == traffic.ranks) continue;
        for (const Rank from : all_to_all.members) {
          for (const Rank to : all_to_all.members) visit_flow(from, to, all_to_all.per_pair.bytes);
        }
      }
    };
    for_each_arc([&](Vertex v, const Arc&) { ++first_[v]; });
    std::partial_sum(first_.begin(), first_.end(), first_.begin());
    arcs_.resize(first_.back());
    for_each_arc([&](Vertex v, const Arc& arc) { arcs_[--first_[v]] = arc; });
  }

  static bool can_hold(const Traffic& traffic) {
    double pairs = 0;
    for (const AllToAll& all_to_all : traffic.all_to_alls) {
      const auto size = static_cast<double>(all_to_all.members.size());
      pairs += size == traffic.ranks ? 0 : size * size;
    }
    return pairs <= most_exchange_pairs;
  }

  std::span<const Arc> of(Vertex v) const { return {arcs_.data() + first_[v], arcs_.data() + first_[v + 1]}; }
  std::size_t arcs() const { return arcs_.size(); }

 private:
  std::vector<std::size_t> first_;
  std::vector<Arc> arcs_;
};

/// For each rank, the bytes that it has to any run of slots of a tree.
class TrafficByGroup {
 public:
  TrafficByGroup(const Partners& partners, const Machine& machine, const Placement& placement)
      : machine_(machine), placement_(placement) {
    std::vector<std::pair<std::uint32_t, std::uint64_t>> row;
    for (Vertex v = 0; v < placement.size(); ++v) {
      row.clear();
      for (const Partners::Arc& arc : partners.of(v))
        row.emplace_back(placement[arc.partner].value, arc.bytes);
      std::ranges::sort(row);
      for (const auto& [slot, bytes] : row) {
        if (slots_.size() == first_.back() || slots_.back() != slot) {
          slots_.push_back(slot);
          bytes_before_.push_back(Gain{bytes_before_.back()});
        }
        bytes_before_.back() += bytes;
      }
      first_.push_back(slots_.size());
    }
  }

  /// What the rank saves by sharing the slot's group of this level.
  Gain saving(Vertex v, Slot slot, std::size_t level) const {
    const std::vector<Level>& levels = machine_.levels();
    return (Gain{levels[level + 1].distance} - levels[level].distance) *
           bytes_to(v, machine_.group_around(slot, level));
  }

  Gain swap_gain(Vertex a, Vertex b) const {
    const Slot here = placement_[a];
    const Slot there = placement_[b];
    // Each rank's savings count the other as a new neighbour, though the two stay as far apart as before.
    Gain gain = -2 * (Gain{machine_.distance(here, there)} - machine_.levels().front().distance) *
                bytes_to(a, {there.value, there.value + 1});
    for (std::size_t level = machine_.common_level(here, there); level-- > 0;)
      gain +=
          saving(a, there, level) - saving(a, here, level) + saving(b, here, level) - saving(b, there, level);
    return gain;
  }

  /// Calls visit(slots, meeting level, gain) for each foreign group in which the rank has a partner. The gain
  /// is the rank's own, on those slots of the group that share no smaller group with a partner.
  template <class Visit>
  void for_each_offer(Vertex v, Visit visit) const {
    std::vector<Gain> gains(machine_.levels().size(), 0);
    std::optional<Slot> previous;
    for (std::size_t i = first_[v]; i < first_[v + 1]; ++i) {
      const Slot slot(slots_[i]);
      const std::size_t meeting = machine_.common_level(slot, placement_[v]);
      gains[meeting] = -cost_of_leaving(v, meeting);
      for (std::size_t level = previous ? std::min(meeting, machine_.common_level(slot, *previous)) : meeting;
           level-- > 0;) {
        gains[level] = gains[level + 1] + saving(v, slot, level);
        visit(machine_.group_around(slot, level), meeting, gains[level]);
      }
      previous = slot;
    }
  }

  /// What the rank loses if it leaves its groups below this level.
  Gain cost_of_leaving(Vertex v, std::size_t meeting) const {
    Gain loss = 0;
    for (std::size_t level = 0; level < meeting; ++level) loss += saving(v, placement_[v], level);
    return loss;
  }

 private:
  Gain bytes_to(Vertex v, SlotRange range) const {
    const std::uint32_t* const end = slots_.data() + first_[v + 1];
    const std::uint32_t* const from = std::lower_bound(slots_.data() + first_[v], end, range.begin);
    return bytes_before_[std::lower_bound(from, end, range.end) - slots_.data()] -
           bytes_before_[from - slots_.data()];
  }

  const Machine& machine_;
  const Placement& placement_;
  std::vector<std::size_t> first_{0};
  std::vector<std::uint32_t> slots_;  // of each rank's partners, ascending
  std::vector<Gain> bytes_before_{0};
};

/// Finds swaps that gain: the best of all, or else one for each rank that has any.
class SwapFinder {
 public:
  SwapFinder(const Partners& partners, const Machine& machine, const Placement& placement,
             const Search& search, bool only_best)
      : partners_(partners),
        machine_(machine),
        placement_(placement),
        search_(search),
        only_best_(only_best),
        ranks_(static_cast<Vertex>(placement.size())) {}

  /// The best comes last. Nothing if the search would take too long.
  std::optional<std::vector<Swap>> run() {
    if (machine_.distance_matrix() != nullptr) {
      try_all_pairs(2 * static_cast<double>(partners_.arcs()) / ranks_ + 1,
                    [&](Vertex a, Vertex b) { return gain_on_matrix(a, b); });
    } else if (const TrafficByGroup ties(partners_, machine_, placement_);
               std::ranges::is_sorted(machine_.levels(), {}, &Level::distance)) {
      try_offers(ties);
    } else {
      try_all_pairs(steps_on_tree, [&](Vertex a, Vertex b) { return ties.swap_gain(a, b); });
    }
    std::ranges::stable_sort(swaps_, {}, &Swap::gain);
    return has_given_up() ? std::nullopt : std::optional(swaps_);
  }

 private:
  static constexpr double steps_on_tree = 100;

  bool has_given_up() const { return steps_ > most_steps || search_.expired(); }

  void consider(Vertex a, Vertex b, Gain gain) {
    if (gain <= to_beat_) return;
    if (to_beat_ > 0) swaps_.pop_back();
    swaps_.push_back({Rank(std::min(a, b)), Rank(std::max(a, b)), static_cast<WideCount>(gain)});
    to_beat_ = gain;
  }

  template <class GainOf>
  void try_all_pairs(double steps_per_pair, GainOf gain_of) {
    steps_ = steps_per_pair * ranks_ * ranks_ / 2;
    for (Vertex a = 0; a < ranks_ && !has_given_up(); ++a) {
      if (!only_best_) to_beat_ = 0;
      for (Vertex b = a + 1; b < ranks_; ++b) consider(a, b, gain_of(a, b));
    }
  }

  Gain gain_on_matrix(Vertex a, Vertex b) const {
    const DistanceMatrix& matrix = *machine_.distance_matrix();
    Gain gain = 0;
    for (const auto& [rank, other] : {std::pair(a, b), std::pair(b, a)}) {
      const std::uint32_t from = placement_[rank].value;
      const std::uint32_t to = placement_[other].value;
      for (const Partners::Arc& arc : partners_.of(rank)) {
        if (arc.partner == other && !arc.is_outgoing) continue;
        const std::uint32_t before = placement_[arc.partner].value;
        const std::uint32_t after = arc.partner == other ? from : before;
        gain += Gain{arc.bytes} * (arc.is_outgoing || matrix.is_symmetric
                                       ? Weight{matrix.at(from, before)} - matrix.at(to, after)
                                       : Weight{matrix.at(before, from)} - matrix.at(after, to));
      }
    }
    return gain;
  }

  /// Where distances grow outwards, a swap gains no more than its ranks' own gains, so one of the two has an
  /// offer of half the gain at least. The other is looked for only where the ranks' best offers leave hope.
  void try_offers(const TrafficByGroup& ties) {
    std::vector<Vertex> order(ranks_);
    std::iota(order.begin(), order.end(), 0);
    const auto slot_of = [&](Vertex v) { return placement_[v].value; };
    std::ranges::sort(order, {}, slot_of);
    // For each meeting level: the best offer of each rank in that order, and of each block of them.
    std::vector<std::vector<Gain>> most(machine_.levels().size(), std::vector<Gain>(ranks_));
    std::vector<std::vector<Gain>> block_most(most.size());
    for (std::size_t i = 0; i < ranks_; ++i) {
      for (std::size_t level = 0; level < most.size(); ++level)
        most[level][i] = -ties.cost_of_leaving(order[i], level);
      ties.for_each_offer(order[i], [&](SlotRange, std::size_t level, Gain gain) {
        most[level][i] = std::max(most[level][i], gain);
      });
      for (std::size_t level = 0; level < most.size(); ++level) {
        if (i % block_size == 0) block_most[level].push_back(most[level][i]);
        block_most[level].back() = std::max(block_most[level].back(), most[level][i]);
      }
    }
    for (Vertex a = 0; a < ranks_ && !has_given_up(); ++a) {
      if (!only_best_) to_beat_ = 0;
      ties.for_each_offer(a, [&](SlotRange slots, std::size_t level, Gain own) {
        if (2 * own <= to_beat_) return;
        std::size_t i = std::ranges::lower_bound(order, slots.begin, {}, slot_of) - order.begin();
        const std::size_t end = std::ranges::lower_bound(order, slots.end, {}, slot_of) - order.begin();
        for (; i < end && 2 * own > to_beat_; ++i, ++steps_) {
          if (own + block_most[level][i / block_size] <= to_beat_) {
            i |= block_size - 1;
          } else if (own + most[level][i] > to_beat_) {
            consider(a, order[i], ties.swap_gain(a, order[i]));
            steps_ += steps_on_tree;
          }
        }
      });
    }
  }

  const Partners& partners_;
  const Machine& machine_;
  const Placement& placement_;
  const Search& search_;
  bool only_best_;
  Vertex ranks_;
  std::vector<Swap> swaps_;
  Gain to_beat_ = 0;
  double steps_ = 0;
};

}  // namespace

SwapCheck find_best_swap(const Traffic& traffic, const Machine& machine, const Placement& placement) {
  if (machine.parts().host_distances) {
    const std::optional<Machine> matrix = machine.as_distance_matrix();
    return matrix ? find_best_swap(traffic, *matrix, placement) : SwapCheck{false, std::nullopt};
  }
  if (!Partners::can_hold(traffic)) return {false, {}};
  const auto swaps = SwapFinder(Partners(traffic), machine, placement, {}, true).run();
  return {swaps.has_value(), swaps && !swaps->empty() ? std::optional(swaps->back()) : std::nullopt};
}

void make_locally_optimal(const Traffic& traffic, const Machine& machine, const Search& search,
                          Placement& placement) {
  if (machine.parts().host_distances) {
    if (const std::optional<Machine> matrix = machine.as_distance_matrix())
      make_locally_optimal(traffic, *matrix, search, placement);
    return;
  }
  if (search.expired() || !Partners::can_hold(traffic)) return;
  const Partners partners(traffic);
  while (true) {
    auto swaps = SwapFinder(partners, machine, placement, search, false).run();
    if (!swaps || swaps->empty()) return;
    std::vector<bool> is_stale(traffic.ranks, false);  // its gains no longer hold
    for (; !swaps->empty(); swaps->pop_back()) {
      const Vertex a = swaps->back().first.value;
      const Vertex b = swaps->back().second.value;
      if (is_stale[a] || is_stale[b]) continue;
      std::swap(placement[a], placement[b]);
      for (const Vertex moved : {a, b}) {
        is_stale[moved] = true;
        for (const Partners::Arc& arc : partners.of(moved)) is_stale[arc.partner] = true;
      }
    }
  }
}

}  // namespace rankfit
