#include <fmt/format.h>

#include <numeric>

#include "core/grid_traffic.hpp"
#include "heuristics/catalog.hpp"
#include "heuristics/exact/exact.hpp"
#include "mapper/heavy_pairs.hpp"
#include "mapper/mapper.hpp"
#include "mapper/methods.hpp"
#include "tests/support/generators.hpp"
#include "tests/support/sandbox.hpp"
#include "topology/allocation/host_list.hpp"
#include "topology/machine_description.hpp"
#include "topology/node/hwloc_node.hpp"

namespace rankfit::test {
namespace {

/// With one core on each of the listed hosts. The torus has n0, n1 and so on.
Machine on_torus(Torus shape, const std::string& hosts, const std::string& distances = "") {
  const std::uint32_t places = std::reduce(shape.dimensions.begin(), shape.dimensions.end(),
                                           shape.hosts_per_router, std::multiplies());
  shape.hosts = expand_host_list(fmt::format("n[0-{}]", places - 1), {});
  MachineDescription description;
  description.nodes.set_default(flat_node(1));
  description.hosts = parse_hosts(hosts, {});
  description.network = Network{"", {}, false, {std::move(shape)}};
  if (!distances.empty()) description.distances = parse_distances(distances, {});
  return Machine(parts_of(description));
}

Placement in_order(std::uint32_t ranks) {
  Placement placement;
  for (Slot slot; slot.value < ranks; ++slot.value) placement.push_back(slot);
  return placement;
}

/// Of the best chain of hosts from one to each other, the longest step.
std::vector<std::uint32_t> longest_steps(const Machine& machine) {
  const std::uint32_t count = machine.slots();
  std::vector<std::uint32_t> steps;
  for (std::uint32_t pair = 0; pair < count * count; ++pair)
    steps.push_back(machine.host_distance(pair / count, pair % count));
  for (std::uint32_t via = 0; via < count; ++via) {
    for (std::uint32_t pair = 0; pair < count * count; ++pair)
      steps[pair] = std::min(steps[pair],
                             std::max(steps[pair / count * count + via], steps[via * count + pair % count]));
  }
  return steps;
}

TEST(ComputedTorus, HasTheDistancesTiersAndSumsOfAPlainTable) {
  Random random(71);
  for (int round = 0; round < 150; ++round) {
    const Torus shape{{1 + random.below(7), 1 + random.below(6), 2 + random.below(3)},
                      {random.below(2) == 0, random.below(2) == 0, true},
                      1 + random.below(2),
                      {}};
    const std::uint32_t places =
        shape.dimensions[0] * shape.dimensions[1] * shape.dimensions[2] * shape.hosts_per_router;
    std::string hosts = "n0";
    for (std::uint32_t i = 1; i < places; ++i)
      hosts += i + 1 == places || random.below(places) < 12 ? fmt::format(",n{}", i) : "";
    const bool is_even = round % 3 != 0;
    const Machine machine = on_torus(shape, hosts, is_even ? "" : "1:100:130");
    const std::vector<std::uint32_t> steps = longest_steps(machine);
    std::uint32_t greatest = 0;
    for (Slot a; a.value < machine.slots(); ++a.value) {
      for (Slot b; b.value < a.value; ++b.value) {
        std::uint32_t from = std::stoi(machine.host_name(a).substr(1)) / shape.hosts_per_router;
        std::uint32_t to = std::stoi(machine.host_name(b).substr(1)) / shape.hosts_per_router;
        std::uint32_t hops = 0;
        for (std::size_t axis = 0; axis < 3;
             from /= shape.dimensions[axis], to /= shape.dimensions[axis], ++axis) {
          const auto [low, high] = std::minmax({from % shape.dimensions[axis], to % shape.dimensions[axis]});
          hops +=
              shape.periodic[axis] ? std::min(high - low, shape.dimensions[axis] - high + low) : high - low;
        }
        ASSERT_EQ(machine.exact_distance(a, b), is_even    ? 100 + 50 * hops
                                                : hops < 3 ? 100 + 15 * hops
                                                           : 30 + 50 * hops)
            << round;
        ASSERT_EQ(machine.distance(a, b), steps[a.value * machine.slots() + b.value]) << round;
        greatest = std::max(greatest, machine.exact_distance(a, b));
      }
    }
    if (machine.parts().host_distances) {
      ASSERT_EQ(machine.parts().host_distances->greatest(), greatest) << round;
    }
    Traffic traffic{machine.slots(), {}, {{{}, {7, 1}}}};
    for (Rank rank; rank.value < traffic.ranks; ++rank.value) traffic.all_to_alls[0].members.push_back(rank);
    const Placement placement = in_order(traffic.ranks);
    ASSERT_TRUE(evaluate(traffic, machine, placement).cost == plain_cost(traffic, machine, placement))
        << round;
  }
}

double mean_hops_once_mapped(const Traffic& traffic, const Machine& machine) {
  Random random(72);
  const Mapping mapping = find_mapping({traffic,
                                        machine,
                                        random_placement(random, traffic.ranks, machine),
                                        parse_chain("auto", {}),
                                        {1, Effort::fast, {}}});
  return (static_cast<double>(mapping.metrics.cost) / static_cast<double>(mapping.metrics.bytes) - 100) / 50;
}

TEST(ComputedTorus, TakesMoreRoutersThanATableShouldHold) {
  // Two random routers are 19.5 hops apart.
  const Torus shape{{26, 26, 26}, {true, true, true}, 1, {}};
  const std::vector<GridAxis> cube(3, {26, true});
  EXPECT_LE(mean_hops_once_mapped(grid_traffic(cube), on_torus(shape, "n[0-17575]")), 1.5);
  // A grid of another shape, whose heavy axis is worth keeping short however light it is in bytes.
  const std::vector<GridAxis> slab{{52, true, 1}, {26, true, 2}, {13, true, 8}};
  EXPECT_LE(mean_hops_once_mapped(grid_traffic(slab), on_torus(shape, "n[0-17575]")), 2.2);
  const std::vector<GridAxis> plane{{70}, {60}};
  EXPECT_LE(mean_hops_once_mapped(grid_traffic(plane), on_torus(shape, "n[100-2199,9000-11099]")), 4);
}

WideCount tree_bound(const Instance& instance) {
  return methods_for(instance.machine).lower_bound(instance.problem(), max_slots, {1, Effort::fast, {}, 0});
}

TEST(GridBound, NeverExceedsTheOptimum) {
  Random random(73);
  const std::vector<std::vector<std::uint32_t>> shapes{{12}, {4, 3}, {5, 2}, {6, 2}, {3, 2, 2}, {3, 3}};
  for (int round = 0; round < 120; ++round) {
    Stencil stencil{
        shapes[round % shapes.size()], {}, random.below(2) == 0, std::uint64_t{30} * random.below(2)};
    for (std::size_t i = 0; i < stencil.extents.size(); ++i)
      stencil.bytes.push_back(1000 + random.below(3000));
    Traffic traffic = shuffled_stencil(random, stencil);
    for (Flow& flow : traffic.flows)
      flow.volume.bytes -=
          round % 4 == 0 ? random.below(static_cast<std::uint32_t>(flow.volume.bytes)) / 2 : 0;
    const Instance instance{std::move(traffic),
                            hierarchy(std::array{"2:2:3", "3:2:2", "4:3", "6:2", "5:3"}[round % 5])};
    const Placement best = optimum_on_tree(instance.traffic, instance.machine, {}).value();
    ASSERT_TRUE(tree_bound(instance) <= plain_cost(instance.traffic, instance.machine, best)) << round;
  }
}

TEST(GridBound, ComesCloseToTheBoxes) {
  Random random(74);
  for (const auto& [stencil, counts] : std::vector<std::pair<Stencil, std::string>>{
           {{{24, 16, 16}, {500, 500, 500}}, "16:2:8:24"},
           {{{16, 16, 8}, {500, 500, 500}, true}, "32:2:4:8"},
           {{{72, 48}, {900, 100}, true}, "12:2:6:24"},
           {{{12, 12, 12}, {8000, 8000, 8000}, false, 100}, "24:2:36"}}) {
    const Instance instance{shuffled_stencil(random, stencil), hierarchy(counts)};
    const auto boxes =
        static_cast<double>(plain_cost(instance.traffic, instance.machine, map_grid(instance.problem(), {})));
    EXPECT_THAT(static_cast<double>(tree_bound(instance)) / boxes, AllOf(testing::Ge(0.85), testing::Le(1)))
        << counts;
  }
}

TEST(HeavyPairs, AreWhatAMapperNeedsOfDenseTraffic) {
  constexpr std::uint32_t ranks = 1536;
  constexpr std::uint32_t groups = 48;
  Random random(75);
  Traffic traffic{ranks, {}, {}};
  for (Rank from; from.value < ranks; ++from.value) {
    for (Rank to; to.value < ranks; ++to.value)
      traffic.flows.push_back(
          {from, to, {(from.value % groups == to.value % groups ? 50'000 : 1) + random.below(1000), 1}});
  }
  const Traffic heavy = heavy_pairs_of(traffic, 0).value();
  EXPECT_LT(heavy.flows.size(), 150 * ranks);
  EXPECT_EQ(std::ranges::count_if(heavy.flows, [](const Flow& flow) { return flow.volume.bytes >= 50'000; }),
            ranks * (ranks / groups - 1));

  const Machine machine = hierarchy("32:48");
  Placement together;
  for (std::uint32_t rank = 0; rank < ranks; ++rank)
    together.emplace_back(rank % groups * 32 + rank / groups);
  const Mapping mapping =
      find_mapping({traffic, machine, in_order(ranks), parse_chain("auto", {}), {1, Effort::fast, {}}});
  EXPECT_TRUE(mapping.metrics.cost == evaluate(traffic, machine, together).cost)
      << "all pairs count in the result";
  EXPECT_FALSE(heavy_pairs_of(heavy, 0));
}

TEST(ManyAllToAlls, AreSampledWithinOneBudgetAndKeepTheirBytes) {
  constexpr std::uint32_t side = 128;
  Traffic traffic{side * side, {}, std::vector<AllToAll>(std::size_t{2} * side, {{}, {1 << 20, 1}})};
  for (Rank rank; rank.value < traffic.ranks; ++rank.value) {
    for (const std::uint32_t line : {rank.value / side, side + rank.value % side})
      traffic.all_to_alls[line].members.push_back(rank);
  }
  const Graph graph = Graph::from_traffic(traffic, Weight{1} << 60);
  EXPECT_LE(graph.arcs(), 1 << 21);
  Weight sum = 0;
  for (const Edge& edge : graph.edges(777)) sum += edge.weight;
  EXPECT_NEAR(static_cast<double>(sum), 4.0 * (side - 1) * (1 << 20), 1000);
}

}  // namespace
}  // namespace rankfit::test
