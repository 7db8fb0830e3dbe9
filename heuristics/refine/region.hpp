#pragma once

#include <array>
#include <cstdint>
#include <vector>

#include "heuristics/problem.hpp"

namespace rankfit {

inline constexpr std::uint32_t max_region_groups = 16;

/// A few groups of the machine and the vertices in them, cut out so that they can be rearranged alone.
/// Costs are rounded, so the caller checks the result.
struct Region {
  /// A figure for each group of the region.
  using Row = std::array<float, max_region_groups>;

  struct Link {
    std::uint32_t to;
    float weight;
  };

  std::vector<std::uint32_t> capacities;
  std::vector<Row> distances;  // from each group, less any constant
  std::vector<std::uint32_t> first_link{0};
  std::vector<Link> links;
  std::vector<Row> outside_costs;  // what a vertex's edges that leave the region cost in each group
  std::vector<std::uint8_t> group_of;

  std::uint32_t groups() const { return static_cast<std::uint32_t>(capacities.size()); }
  std::uint32_t vertices() const { return static_cast<std::uint32_t>(group_of.size()); }
  std::span<const Link> links_of(Vertex v) const {
    return {links.data() + first_link[v], links.data() + first_link[v + 1]};
  }
};

struct Schedule {
  float first_temperature;
  float last_temperature;
  double work;
};

/// Moves single vertices, with a penalty in place of the capacities, and then restores those by the cheapest
/// chains of moves. Returns each vertex's new group, which may be worse than the old.
std::vector<std::uint8_t> anneal_region(const Region& region, const Schedule& schedule, const Search& search);

}  // namespace rankfit
