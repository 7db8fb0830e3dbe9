#pragma once

#include <string>

#include "core/statistics/random.hpp"
#include "core/traffic.hpp"
#include "heuristics/problem.hpp"
#include "topology/machine.hpp"

namespace rankfit::test {

Machine hierarchy(const std::string& counts, const std::string& distances = "");
Machine cluster(const std::string& node, const std::string& hosts, std::uint32_t cores_per_rank = 1,
                const std::string& network = "none");

/// Hosts n0, n1 and so on, of two shapes, scattered over a tree or a torus. Some have fewer slots.
Machine random_fabric(Random& random);

/// A tree of one to four levels, or hosts with unequal slot counts.
Machine random_machine(Random& random);

/// Slots with any distances between them, in half of the cases not the same both ways.
Machine random_table(Random& random, std::uint32_t slots);

/// A periodic grid of nodes, with the number of hops as the distance.
Machine torus(std::uint32_t rows, std::uint32_t columns, std::uint32_t slots_per_node = 1);

/// A machine with the same distances, as a table.
Machine as_distance_matrix(const Machine& machine);

/// Sparse, with volumes from 1 to 10^15 bytes, and sometimes an all-to-all.
Traffic random_traffic(Random& random, std::uint32_t ranks);

/// A periodic 2-D stencil whose ranks are numbered at random.
Traffic shuffled_grid(std::uint32_t side, std::uint64_t bytes);

struct Stencil {
  std::vector<std::uint32_t> extents;
  std::vector<std::uint64_t> bytes;  // for each axis
  bool periodic = false;
  std::uint64_t diagonal_bytes = 0;
  std::uint64_t haze_bytes = 0;  // to a few random ranks each
};

Traffic shuffled_stencil(Random& random, const Stencil& stencil);

Placement random_placement(Random& random, std::uint32_t ranks, const Machine& machine);

/// A traffic matrix, its graph and a machine, kept alive for a `Problem`.
struct Instance {
  Traffic traffic;
  Machine machine;
  Graph graph = graph_for(traffic, machine);

  Problem problem() const { return {traffic, graph, machine}; }
};

/// The least J, by trying every placement that gives no host more than `ranks_per_host`.
WideCount least_cost(const Traffic& traffic, const Machine& machine,
                     std::uint32_t ranks_per_host = max_slots);

/// J by its definition.
WideCount plain_cost(const Traffic& traffic, const Machine& machine, const Placement& placement);

}  // namespace rankfit::test
