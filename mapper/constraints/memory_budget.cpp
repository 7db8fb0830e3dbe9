#include "mapper/constraints/memory_budget.hpp"

#include <algorithm>
#include <numeric>

namespace rankfit {
namespace {

/// More than any rank has, and small enough for sums over a host.
constexpr std::uint64_t boundless_need = std::uint64_t{1} << 48;
constexpr std::uint64_t boundless_limit = std::uint64_t{1} << 62;
/// How many of the heaviest ranks of a host, and of the emptiest hosts, are tried for each swap.
constexpr std::size_t tried = 12;

template <class Key>
void keep_greatest(std::vector<std::uint32_t>& items, Key key) {
  const auto end = items.begin() + static_cast<std::ptrdiff_t>(std::min(tried, items.size()));
  std::ranges::partial_sort(items, end, std::greater(),
                            [&](std::uint32_t item) { return std::pair(key(item), item); });
  items.erase(end, items.end());
}

}  // namespace

class MemoryBudget::Relief {
 public:
  Relief(const MemoryBudget& budget, const std::vector<bool>& is_fixed, const Graph& graph,
         Placement& placement)
      : machine_(budget.machine_),
        needs_(budget.needs_),
        is_fixed_(is_fixed),
        graph_(graph),
        placement_(placement),
        room_(budget.room_left(placement)),
        occupants_(machine_.slots(), vacant) {
    for (Vertex rank = 0; rank < placement.size(); ++rank) occupants_[placement[rank].value] = rank;
  }

  void run() {
    for (std::uint32_t host = 0; host < room_.size(); ++host) {
      while (room_[host] < 0) {
        if (!unload(host)) return;
      }
    }
  }

 private:
  static constexpr Vertex vacant = ~0U;

  bool may_move(Vertex rank) const { return rank == vacant || is_fixed_.empty() || !is_fixed_[rank]; }
  std::int64_t need_of(Vertex rank) const { return rank == vacant ? 0 : needs_[rank]; }
  Weight distance(Slot a, Slot b) const { return machine_.exact_distance(a, b); }

  Weight rise_by_moving(Vertex rank, Slot to) const {
    if (rank == vacant) return 0;
    Weight rise = 0;
    for (const Edge& edge : graph_.edges(rank)) {
      if (placement_[edge.to] != to)
        rise += edge.weight *
                (distance(to, placement_[edge.to]) - distance(placement_[rank], placement_[edge.to]));
    }
    return rise;
  }

  bool unload(std::uint32_t host) {
    const SlotRange own = machine_.slots_of_host(host);
    std::vector<Vertex> heavy(occupants_.begin() + own.begin, occupants_.begin() + own.end);
    std::erase_if(heavy, [&](Vertex rank) { return rank == vacant || !may_move(rank); });
    keep_greatest(heavy, [&](Vertex rank) { return needs_[rank]; });
    std::vector<std::uint32_t> roomy(room_.size());
    std::iota(roomy.begin(), roomy.end(), 0);
    keep_greatest(roomy, [&](std::uint32_t other) { return room_[other]; });

    std::optional<std::tuple<double, Vertex, Slot>> best;
    for (const Vertex rank : heavy) {
      std::vector<std::uint32_t> others = roomy;
      for (const Edge& edge : graph_.edges(rank).first(std::min(tried, graph_.edges(rank).size())))
        others.push_back(machine_.host_of(placement_[edge.to]));
      for (const std::uint32_t other : others) {
        for (Slot to(machine_.slots_of_host(other).begin); to.value < machine_.slots_of_host(other).end;
             ++to.value) {
          const Vertex light = occupants_[to.value];
          const std::int64_t shed = needs_[rank] - need_of(light);
          if (shed <= 0 || shed > room_[other] || !may_move(light)) continue;
          const Weight rise =
              std::max<Weight>(1, rise_by_moving(rank, to) + rise_by_moving(light, placement_[rank]));
          const std::tuple offer(
              static_cast<double>(rise) / static_cast<double>(std::min(shed, -room_[host])), rank, to);
          if (!best || offer < *best) best = offer;
        }
      }
    }
    if (best) swap(std::get<1>(*best), std::get<2>(*best));
    return best.has_value();
  }

  void swap(Vertex rank, Slot to) {
    const Slot from = placement_[rank];
    const Vertex light = occupants_[to.value];
    room_[machine_.host_of(from)] += needs_[rank] - need_of(light);
    room_[machine_.host_of(to)] -= needs_[rank] - need_of(light);
    std::swap(occupants_[from.value], occupants_[to.value]);
    placement_[rank] = to;
    if (light != vacant) placement_[light] = from;
  }

  const Machine& machine_;
  const std::vector<std::int64_t>& needs_;
  const std::vector<bool>& is_fixed_;
  const Graph& graph_;
  Placement& placement_;
  std::vector<std::int64_t> room_;
  std::vector<Vertex> occupants_;
};

MemoryBudget::MemoryBudget(const Machine& machine, std::span<const std::uint64_t> needs) : machine_(machine) {
  for (const std::uint64_t need : needs)
    needs_.push_back(static_cast<std::int64_t>(std::min(need, boundless_need)));
  for (std::uint32_t host = 0; host < machine.hosts().size() && !needs.empty(); ++host) {
    const std::uint64_t installed = machine.node_of(host).memory_bytes;
    limits_.push_back(
        static_cast<std::int64_t>(std::min({boundless_limit, installed == 0 ? boundless_limit : installed,
                                            machine.hosts()[host].memory_bytes.value_or(boundless_limit)})));
  }
}

std::vector<std::int64_t> MemoryBudget::room_left(const Placement& placement) const {
  std::vector<std::int64_t> room = limits_;
  for (std::size_t rank = 0; rank < needs_.size(); ++rank)
    room[machine_.host_of(placement[rank])] -= needs_[rank];
  return room;
}

bool MemoryBudget::fits(const Placement& placement) const {
  return std::ranges::all_of(room_left(placement), [](std::int64_t room) { return room >= 0; });
}

void MemoryBudget::widen_to(const Placement& placement) {
  const std::vector<std::int64_t> room = room_left(placement);
  const std::int64_t worst_excess = -std::min<std::int64_t>(0, std::ranges::min(room));
  for (std::size_t host = 0; host < room.size(); ++host) limits_[host] += room[host] < 0 ? worst_excess : 0;
}

void MemoryBudget::relieve(const std::vector<bool>& is_fixed, const Graph& graph,
                           Placement& placement) const {
  if (!fits(placement)) Relief(*this, is_fixed, graph, placement).run();
}

}  // namespace rankfit
