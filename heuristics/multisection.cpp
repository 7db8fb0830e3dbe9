#include "heuristics/multisection.hpp"

#include <algorithm>
#include <array>
#include <limits>
#include <numeric>

#include "core/parallel.hpp"
#include "core/random.hpp"

namespace rankfit {
namespace {

/// Neighbouring groups of one level, all in one group of the next.
struct Region {
  std::size_t level;
  std::uint32_t first_group;
  std::uint32_t end_group;

  std::uint32_t groups() const { return end_group - first_group; }
};

class Multisection {
 public:
  /// With `leave_room`, spare slots are spread out, so that a cluster of ranks need not be cut to fill a
  /// group.
  Multisection(const Problem& problem, const Search& search, std::uint32_t attempts, const Bisector& bisector,
               bool leave_room)
      : machine_(problem.machine),
        search_(search),
        attempts_(attempts),
        bisector_(bisector),
        leave_room_(leave_room),
        placement_(problem.ranks()) {
    std::vector<Vertex> ranks(problem.ranks());
    std::iota(ranks.begin(), ranks.end(), 0);
    place(problem.graph, ranks, {machine_.levels().size() - 1, 0, 1}, search.seed);
  }

  Placement result() && { return std::move(placement_); }

 private:
  SlotRange slots(const Region& region) const {
    const std::vector<std::uint32_t>& first_slot = machine_.levels()[region.level].first_slot;
    return {first_slot[region.first_group], first_slot[region.end_group]};
  }

  /// Drops the groups that these ranks do not need, and goes down a level while only one is left.
  Region narrow(Region region, std::uint32_t ranks) const {
    while (true) {
      const SlotRange all = slots(region);
      const bool fit_in_one = ranks <= machine_.levels()[region.level].slots(region.first_group).size();
      const std::uint32_t wanted =
          leave_room_ && !fit_in_one ? std::min(all.size(), ranks + ranks / 3) : ranks;
      region.end_group = machine_.group_of(Slot(all.begin + wanted - 1), region.level) + 1;
      if (region.groups() > 1 || region.level == 0) return region;
      const SlotRange inside = slots(region);
      const std::size_t below = region.level - 1;
      region = {below, machine_.group_of(Slot(inside.begin), below),
                machine_.group_of(Slot(inside.end - 1), below) + 1};
    }
  }

  /// The most ranks that one half may take. A half that is split again keeps some of the room.
  std::uint32_t capacity(const Region& half, std::uint32_t ranks, std::uint32_t slots_of_both) const {
    const std::uint32_t all = slots(half).size();
    if (!leave_room_ || half.groups() == 1) return all;
    const auto share =
        static_cast<std::uint32_t>((std::uint64_t{ranks} * all + slots_of_both - 1) / slots_of_both);
    return (share + all + 1) / 2;
  }

  Sides best_sides(const Split& split, std::uint64_t seed) const {
    if (split.graph.arcs() == 0 || search_.expired()) {
      Sides sides(split.graph.size(), 1);
      std::fill_n(sides.begin(), split.size.most, 0);
      return sides;
    }
    std::vector<Sides> sides(attempts_);
    std::vector<Weight> cuts(attempts_, std::numeric_limits<Weight>::max());
    parallel_for(attempts_, [&](std::size_t attempt) {
      if (attempt > 0 && search_.expired()) return;
      sides[attempt] =
          bisector_(split, static_cast<std::uint32_t>(attempt), Random::derive(seed, 2 + attempt));
      cuts[attempt] = refine_bisection(split.graph, split.size, sides[attempt]);
    });
    return std::move(sides[std::ranges::min_element(cuts) - cuts.begin()]);
  }

  void place(const Graph& graph, const std::vector<Vertex>& ranks, Region region, std::uint64_t seed) {
    const std::uint32_t count = graph.size();
    region = narrow(region, count);
    if (region.groups() == 1) {
      for (Vertex v = 0; v < count; ++v) placement_[ranks[v]] = Slot(slots(region).begin + v);
      return;
    }
    const std::uint32_t middle = region.first_group + region.groups() / 2;
    const std::array halves{Region{region.level, region.first_group, middle},
                            Region{region.level, middle, region.end_group}};
    const auto most_in = [&](std::size_t half) {
      return std::min(count - 1, capacity(halves[half], count, slots(region).size()));
    };
    const Sides sides = best_sides({graph, ranks, {count - most_in(1), most_in(0)}}, seed);
    parallel_for(2, [&](std::size_t side) {
      std::vector<Vertex> part;
      for (Vertex v = 0; v < count; ++v) {
        if (sides[v] == side) part.push_back(ranks[v]);
      }
      place(graph.subgraph(sides, static_cast<std::uint8_t>(side)), part, halves[side],
            Random::derive(seed, side));
    });
  }

  const Machine& machine_;
  const Search& search_;
  std::uint32_t attempts_;
  const Bisector& bisector_;
  bool leave_room_;
  Placement placement_;
};

}  // namespace

Placement multisect(const Problem& problem, const Search& search, std::uint32_t attempts,
                    const Bisector& bisector) {
  Placement packed = Multisection(problem, search, attempts, bisector, false).result();
  if (problem.ranks() == problem.machine.slots() || search.expired()) return packed;
  Placement roomy = Multisection(problem, search, attempts, bisector, true).result();
  return problem.cost(roomy) < problem.cost(packed) ? roomy : packed;
}

}  // namespace rankfit
