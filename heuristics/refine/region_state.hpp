#pragma once

#include <algorithm>
#include <cstring>

#include "heuristics/refine/region.hpp"

namespace rankfit {

/// Four floats, which any processor handles in one instruction.
using Quad = float __attribute__((vector_size(16)));

inline Quad quad_at(const float* first) {
  Quad quad;
  std::memcpy(&quad, first, sizeof quad);
  return quad;
}

/// An assignment of a region's vertices, with what each would cost in each group. `Width` is the number of
/// groups, rounded up to a multiple of four.
template <std::uint32_t Width>
class RegionState {
 public:
  explicit RegionState(const Region& region)
      : region_(region), group_of_(region.group_of), costs_(region.vertices()) {
    for (const std::uint8_t group : group_of_) ++sizes_[group];
    recompute();
  }

  const Region& region() const { return region_; }
  const std::vector<std::uint8_t>& group_of() const { return group_of_; }
  const float* costs(Vertex v) const { return costs_[v].in_group.data(); }
  float loss(Vertex v, std::uint8_t to) const { return costs(v)[to] - costs(v)[group_of_[v]]; }

  /// Negative if the group has room.
  int excess(std::uint32_t group) const {
    return sizes_[group] - static_cast<int>(region_.capacities[group]);
  }

  /// Calls `on_change` for each vertex whose costs change.
  template <class OnChange>
  void move(Vertex v, std::uint8_t to, OnChange on_change) {
    const std::uint8_t from = group_of_[v];
    std::array<Quad, Width / 4> change;
    for (std::size_t i = 0; i < Width; i += 4)
      change[i / 4] = quad_at(&region_.distances[to][i]) - quad_at(&region_.distances[from][i]);
    for (const Region::Link link : region_.links_of(v)) {
      for (std::size_t i = 0; i < Width; i += 4) add(link.to, i, link.weight * change[i / 4]);
      on_change(link.to);
    }
    group_of_[v] = to;
    --sizes_[from];
    ++sizes_[to];
  }

  /// Drops the rounding errors that moves have piled up.
  void recompute() {
    for (Vertex v = 0; v < region_.vertices(); ++v) {
      std::copy_n(region_.outside_costs[v].begin(), Width, costs_[v].in_group.begin());
      for (const Region::Link link : region_.links_of(v)) {
        const Region::Row& distances = region_.distances[group_of_[link.to]];
        for (std::size_t i = 0; i < Width; i += 4) add(v, i, link.weight * quad_at(&distances[i]));
      }
    }
  }

 private:
  struct alignas(Width * sizeof(float)) Costs {
    std::array<float, Width> in_group;
  };

  void add(Vertex v, std::size_t first_group, Quad amounts) {
    float* const first = &costs_[v].in_group[first_group];
    const Quad sums = quad_at(first) + amounts;
    std::memcpy(first, &sums, sizeof sums);
  }

  const Region& region_;
  std::vector<std::uint8_t> group_of_;
  std::vector<Costs> costs_;
  std::array<int, Width> sizes_{};
};

}  // namespace rankfit
