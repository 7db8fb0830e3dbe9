#include "heuristics/qap/folding.hpp"

#include <algorithm>
#include <limits>

#include "heuristics/catalog.hpp"
#include "heuristics/construct/grid/grid.hpp"
#include "heuristics/qap/lattice.hpp"
#include "heuristics/qap/slot_tree.hpp"

namespace rankfit {
namespace {

constexpr double share_for_folding = 0.2;
constexpr int turns_between_restarts = 200;

/// A factor of one of the stencil's extents, and the direction of the lattice in which it runs.
struct Digit {
  std::uint32_t axis;
  std::uint32_t base;
  std::uint32_t direction;
};

/// Earlier digits change faster, both in the stencil's coordinates and in the lattice's.
using Folding = std::vector<Digit>;

Folding prime_digits(const std::vector<Axis>& axes) {
  Folding folding;
  for (std::uint32_t axis = 0; axis < axes.size(); ++axis) {
    for (std::uint32_t left = axes[axis].extent, prime = 2; left > 1; ++prime) {
      for (; left % prime == 0; left /= prime) folding.push_back({axis, prime, 0});
    }
  }
  return folding;
}

/// Gives each digit a direction that has room for it, if the dice allow.
bool draw_directions(Folding& folding, std::vector<std::uint32_t> room, Random& random) {
  random.shuffle(folding);
  std::ranges::stable_sort(folding, std::greater(), &Digit::base);
  for (Digit& digit : folding) {
    std::vector<std::uint32_t> fitting;
    for (std::uint32_t direction = 0; direction < room.size(); ++direction) {
      // A division that leaves a rest wastes slots, so the others get more chances.
      if (room[direction] >= digit.base)
        fitting.insert(fitting.end(), room[direction] % digit.base == 0 ? 4 : 1, direction);
    }
    if (fitting.empty()) return false;
    digit.direction = fitting[random.below(static_cast<std::uint32_t>(fitting.size()))];
    room[digit.direction] /= digit.base;
  }
  std::ranges::stable_sort(folding, {}, &Digit::direction);
  return true;
}

/// Keeps the product of the bases in each direction.
Folding varied(Folding folding, Random& random) {
  Digit& first = folding[random.below(static_cast<std::uint32_t>(folding.size()))];
  Digit& second = folding[random.below(static_cast<std::uint32_t>(folding.size()))];
  if (first.base == second.base && random.below(3) != 0) {
    std::swap(first.axis, second.axis);
  } else {
    std::swap(first, second);
  }
  return folding;
}

Placement folded(const Folding& folding, const std::vector<Axis>& axes, const Lattice& lattice) {
  Folding runs;  // the digits of one axis in one direction make a straight run
  for (const Digit& digit : folding) {
    const auto run = std::ranges::find_if(runs, [&](const Digit& other) {
      return other.axis == digit.axis && other.direction == digit.direction;
    });
    if (run == runs.end()) {
      runs.push_back(digit);
    } else {
      run->base *= digit.base;
    }
  }
  std::vector<std::uint32_t> strides{1};
  for (const std::uint32_t extent : lattice.extents) strides.push_back(strides.back() * extent);
  std::vector<std::vector<std::uint32_t>> offsets;
  offsets.reserve(axes.size());
  for (const Axis& axis : axes) offsets.emplace_back(axis.extent, 0);
  std::vector<std::uint32_t> periods(axes.size(), 1);
  for (const Digit& run : runs) {
    for (std::uint32_t coordinate = 0; coordinate < axes[run.axis].extent; ++coordinate) {
      // Every other run goes backwards, so that each begins beside the end of the one before.
      const std::uint32_t step = coordinate / periods[run.axis] % (2 * run.base);
      offsets[run.axis][coordinate] += strides[run.direction] * std::min(step, 2 * run.base - 1 - step);
    }
    periods[run.axis] *= run.base;
    strides[run.direction] *= run.base;
  }
  Placement placement(axes[0].coordinates.size());
  for (Vertex v = 0; v < placement.size(); ++v) {
    std::uint32_t place = 0;
    for (std::size_t axis = 0; axis < axes.size(); ++axis) place += offsets[axis][axes[axis].coordinates[v]];
    placement[v] = lattice.slots[place];
  }
  return placement;
}

}  // namespace

std::optional<Placement> fold_onto_lattice(const Problem& problem, const Search& search,
                                           const std::vector<Axis>& axes) {
  const std::optional<Lattice> lattice =
      axes.empty() ? std::nullopt : recognise_lattice(*problem.machine.distance_matrix());
  if (!lattice) return std::nullopt;
  const double turns = std::clamp(
      share_for_folding * search.work(problem) / static_cast<double>(problem.graph.arcs()), 100.0, 5000.0);
  return fold_onto(*lattice, axes, turns, search,
                   [&](const Placement& placement) { return problem.cost(placement); });
}

std::optional<Placement> fold_onto(const Lattice& lattice, const std::vector<Axis>& axes, double turns,
                                   const Search& search,
                                   const std::function<Weight(const Placement&)>& cost_of) {
  Random random(search.seed);
  Folding folding = prime_digits(axes);
  std::optional<Placement> best;
  Weight best_cost = std::numeric_limits<Weight>::max();
  for (int turn = 0; turn < turns && !search.expired(); ++turn) {
    if (!draw_directions(folding, lattice.extents, random)) continue;
    Weight current_cost = std::numeric_limits<Weight>::max();
    for (int left = turns_between_restarts; left > 0 && turn < turns && !search.expired(); --left, ++turn) {
      Folding next = varied(folding, random);
      Placement placement = folded(next, axes, lattice);
      const Weight cost = cost_of(placement);
      if (cost > current_cost) continue;
      folding = std::move(next);
      current_cost = cost;
      if (cost >= best_cost) continue;
      best = std::move(placement);
      best_cost = cost;
    }
  }
  return best;
}

Placement map_grid_on_matrix(const Problem& problem, const Search& search) {
  std::vector<Axis> axes = recognise_stencil(problem.graph);
  if (axes.empty()) return map_block(problem, search);
  if (std::optional<Placement> placement = fold_onto_lattice(problem, search, axes))
    return std::move(*placement);
  const SlotTree tree(*problem.machine.distance_matrix());
  return tree.to_matrix(
      tile_with_boxes({problem.traffic, problem.graph, tree.machine()}, search, std::move(axes)).placement);
}

}  // namespace rankfit
