#include "heuristics/construct/multisection.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <limits>
#include <numeric>

#include "core/parallel.hpp"
#include "core/statistics/random.hpp"

namespace rankfit {
namespace {

/// Neighbouring groups of one level, all in one group of the next.
struct Section {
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
               bool leave_room, Placement& placement)
      : machine_(problem.machine),
        search_(search),
        attempts_(attempts),
        bisector_(bisector),
        leave_room_(leave_room),
        placement_(placement) {}

  /// Places the ranks, which are the graph's vertices, inside one group.
  void fill(const Graph& graph, const std::vector<Vertex>& ranks, std::size_t level, std::uint32_t group) {
    place(graph, ranks, {level, group, group + 1}, Random::derive(search_.seed, group));
  }

 private:
  SlotRange slots(const Section& section) const {
    const std::vector<std::uint32_t>& first_slot = machine_.levels()[section.level].first_slot;
    return {first_slot[section.first_group], first_slot[section.end_group]};
  }

  /// Drops the groups that these ranks do not need, and goes down a level while only one is left.
  Section narrow(Section section, std::uint32_t ranks) const {
    while (true) {
      const SlotRange all = slots(section);
      const bool fit_in_one = ranks <= machine_.levels()[section.level].slots(section.first_group).size();
      const std::uint32_t wanted =
          leave_room_ && !fit_in_one ? std::min(all.size(), ranks + ranks / 3) : ranks;
      section.end_group = machine_.group_of(Slot(all.begin + wanted - 1), section.level) + 1;
      if (section.groups() > 1 || section.level == 0) return section;
      const SlotRange inside = slots(section);
      const std::size_t below = section.level - 1;
      section = {below, machine_.group_of(Slot(inside.begin), below),
                 machine_.group_of(Slot(inside.end - 1), below) + 1};
    }
  }

  /// The most ranks that one half may take. A half that is split again keeps some of the room.
  std::uint32_t capacity(const Section& half, std::uint32_t ranks, std::uint32_t slots_of_both) const {
    const std::uint32_t all = slots(half).size();
    if (!leave_room_ || half.groups() == 1) return all;
    const auto share =
        static_cast<std::uint32_t>((std::uint64_t{ranks} * all + slots_of_both - 1) / slots_of_both);
    return (share + all + 1) / 2;
  }

  Sides best_sides(const Split& split, std::uint64_t seed) const {
    Sides in_order(split.graph.size(), 1);
    std::fill_n(in_order.begin(), split.size.most, 0);
    if (split.graph.arcs() == 0) return in_order;
    std::vector<Sides> sides(attempts_);
    constexpr Weight unfinished = std::numeric_limits<Weight>::max();
    std::vector<Weight> cuts(attempts_, unfinished);
    parallel_for(attempts_, [&](std::size_t attempt) {
      if (search_.expired()) return;
      sides[attempt] =
          bisector_(split, static_cast<std::uint32_t>(attempt), Random::derive(seed, 2 + attempt));
      if (!search_.expired()) cuts[attempt] = refine_bisection(split.graph, split.size, sides[attempt]);
    });
    const auto best = std::ranges::min_element(cuts);
    return std::move(*best == unfinished ? in_order : sides[best - cuts.begin()]);
  }

  void place(const Graph& graph, const std::vector<Vertex>& ranks, Section section, std::uint64_t seed) {
    const std::uint32_t count = graph.size();
    section = narrow(section, count);
    if (section.groups() == 1 || search_.expired()) {
      for (Vertex v = 0; v < count; ++v) placement_[ranks[v]] = Slot(slots(section).begin + v);
      return;
    }
    const std::uint32_t middle = section.first_group + section.groups() / 2;
    const std::array halves{Section{section.level, section.first_group, middle},
                            Section{section.level, middle, section.end_group}};
    const auto most_in = [&](std::size_t half) {
      return std::min(count - 1, capacity(halves[half], count, slots(section).size()));
    };
    const Sides sides = best_sides({graph, ranks, {count - most_in(1), most_in(0)}, search_}, seed);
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
  Placement& placement_;
};

}  // namespace

Placement multisect(const Problem& problem, const Search& search, std::uint32_t attempts,
                    const Bisector& bisector) {
  std::vector<Vertex> ranks(problem.ranks());
  std::iota(ranks.begin(), ranks.end(), 0);
  const auto placed = [&](bool leave_room) {
    Placement placement(problem.ranks());
    Multisection(problem, search, attempts, bisector, leave_room, placement)
        .fill(problem.graph, ranks, problem.machine.levels().size() - 1, 0);
    return placement;
  };
  Placement packed = placed(false);
  if (problem.ranks() == problem.machine.slots() || search.expired()) return packed;
  Placement roomy = placed(true);
  return problem.cost(roomy) < problem.cost(packed) ? roomy : packed;
}

void resect_groups(const Problem& problem, const Search& search, std::size_t level, std::uint32_t attempts,
                   const Bisector& bisector, Placement& placement) {
  const Machine& machine = problem.machine;
  std::vector<std::vector<Vertex>> members(machine.levels()[level].groups());
  std::vector<std::uint32_t> group_of;
  std::vector<Vertex> position;
  for (Vertex v = 0; v < problem.ranks(); ++v) {
    std::vector<Vertex>& ranks = members[group_of.emplace_back(machine.group_of(placement[v], level))];
    position.push_back(static_cast<Vertex>(ranks.size()));
    ranks.push_back(v);
  }
  Placement fresh(problem.ranks());
  parallel_for(members.size(), [&](std::size_t group) {
    const std::vector<Vertex>& ranks = members[group];
    if (ranks.empty() || search.expired()) return;
    const Graph graph =
        problem.graph.among(ranks, [&](Vertex v) { return group_of[v] == group ? position[v] : max_ranks; });
    Multisection(problem, search, attempts, bisector, true, fresh)
        .fill(graph, ranks, level, static_cast<std::uint32_t>(group));
    Weight gain = 0;
    for (Vertex v = 0; v < graph.size(); ++v) {
      for (const Edge& edge : graph.edges(v)) {
        const Vertex a = ranks[v];
        const Vertex b = ranks[edge.to];
        gain += edge.weight *
                (Weight{machine.distance(placement[a], placement[b])} - machine.distance(fresh[a], fresh[b]));
      }
    }
    if (gain <= 0) return;
    for (const Vertex rank : ranks) placement[rank] = fresh[rank];
  });
}

double multisection_work(const Problem& problem) {
  const double group_size = problem.machine.levels().front().slots(0).size();
  const double depth = std::max(1.0, std::log2(problem.ranks() / group_size));
  return depth * (150.0 * problem.ranks() + 15 * static_cast<double>(problem.graph.arcs()));
}

std::uint32_t attempts_within(const Problem& problem, double work) {
  return static_cast<std::uint32_t>(std::clamp(work / multisection_work(problem), 1.0, 64.0));
}

}  // namespace rankfit
