#include "heuristics/qap/lattice.hpp"

#include <algorithm>
#include <numeric>
#include <set>

namespace rankfit {
namespace {

constexpr std::size_t most_link_candidates = 48;

using Points = std::vector<std::vector<std::uint32_t>>;

/// None unless the slots fall into equal groups that are within this distance, and farther from all others.
Points points_within(const DistanceMatrix& matrix, std::uint32_t reach) {
  Points points;
  std::vector<bool> is_taken(matrix.slots, false);
  for (std::uint32_t slot = 0; slot < matrix.slots; ++slot) {
    if (is_taken[slot]) continue;
    std::vector<std::uint32_t>& point = points.emplace_back();
    for (std::uint32_t other = 0; other < matrix.slots; ++other) {
      if (matrix.at(slot, other) > reach) continue;
      if (is_taken[other]) return {};
      is_taken[point.emplace_back(other)] = true;
    }
    if (point.size() != points.front().size()) return {};
  }
  return points;
}

Points widest_points(const DistanceMatrix& matrix) {
  Points points;
  for (const std::uint32_t reach : std::set(matrix.row(0).begin(), matrix.row(0).end())) {
    Points wider = points_within(matrix, reach);
    if (wider.size() < 2) break;
    points = std::move(wider);
  }
  return points;
}

/// Two points are linked if no third is nearer to both, so the hops of different axes need not be equal.
Graph links_between(const DistanceMatrix& matrix, const Points& points) {
  const auto count = static_cast<std::uint32_t>(points.size());
  const auto distance = [&](std::uint32_t a, std::uint32_t b) {
    return matrix.at(points[a][0], points[b][0]);
  };
  TrafficBuilder links(count, "links");
  std::vector<std::uint32_t> others(count);
  std::iota(others.begin(), others.end(), 0);
  const std::span nearest = std::span(others).first(std::min<std::size_t>(count, most_link_candidates));
  for (std::uint32_t a = 0; a < count; ++a) {
    std::ranges::partial_sort(others, others.begin() + std::ssize(nearest), {},
                              [&](std::uint32_t b) { return std::pair(distance(a, b), b); });
    for (const std::uint32_t b : nearest) {
      const auto lies_between = [&](std::uint32_t c) {
        return std::max(distance(a, c), distance(c, b)) < distance(a, b);
      };
      if (std::ranges::none_of(nearest, lies_between)) links.add(Rank(a), Rank(b), 1, 1);
    }
  }
  return Graph::from_traffic(std::move(links).finish(), Weight{1} << 40);
}

}  // namespace

std::optional<Lattice> recognise_lattice(const DistanceMatrix& matrix) {
  const Points points = widest_points(matrix);
  if (points.empty()) return std::nullopt;
  const std::vector<Axis> axes = recognise_stencil(links_between(matrix, points));
  if (axes.empty()) return std::nullopt;
  Lattice lattice{{static_cast<std::uint32_t>(points[0].size())}, std::vector<Slot>(matrix.slots)};
  for (const Axis& axis : axes) lattice.extents.push_back(axis.extent);
  for (std::size_t point = 0; point < points.size(); ++point) {
    std::size_t place = 0;
    for (std::size_t axis = axes.size(); axis-- > 0;)
      place = place * axes[axis].extent + axes[axis].coordinates[point];
    for (std::size_t i = 0; i < points[point].size(); ++i)
      lattice.slots[place * points[point].size() + i] = Slot(points[point][i]);
  }
  return lattice;
}

std::optional<Lattice> lattice_of_hosts(const Machine& machine, std::span<const std::uint32_t> hosts) {
  if (!machine.parts().torus) return std::nullopt;
  const auto router_of = [&](Slot place) { return machine.hosts()[hosts[place.value]].router; };
  Lattice lattice{{0}, {}};
  for (Slot place; place.value < hosts.size(); ++place.value) lattice.slots.push_back(place);
  std::ranges::stable_sort(lattice.slots, {}, router_of);
  std::size_t routers = 1;
  std::uint32_t stride = 1;
  for (const std::uint32_t extent : machine.parts().torus->dimensions) {
    std::vector<bool> is_used(extent, false);
    for (const Slot place : lattice.slots) is_used[router_of(place) / stride % extent] = true;
    routers *= lattice.extents.emplace_back(std::ranges::count(is_used, true));
    stride *= extent;
  }
  const auto on_each = lattice.extents.front() = static_cast<std::uint32_t>(hosts.size() / routers);
  if (on_each * routers != hosts.size()) return std::nullopt;
  for (std::size_t i = 1; i < hosts.size(); ++i) {
    if ((router_of(lattice.slots[i]) != router_of(lattice.slots[i - 1])) != (i % on_each == 0))
      return std::nullopt;
  }
  return lattice;
}

}  // namespace rankfit
