#include <gmock/gmock.h>

#include <set>

#include "heuristics/catalog.hpp"
#include "heuristics/construct/grid/stencil.hpp"
#include "heuristics/qap/slot_tree.hpp"
#include "heuristics/support/background.hpp"
#include "tests/support/generators.hpp"

namespace rankfit::test {
namespace {

Graph graph_of(const Traffic& traffic) { return Graph::from_traffic(traffic, Weight{1} << 50); }

TEST(Stencil, IsRecognisedInAnyNumberingWithDiagonalsAndHaze) {
  Random random(14);
  for (std::uint32_t round = 0; round < 96; ++round) {
    Stencil stencil{{}, {}, round / 4 % 2 == 1, round / 8 % 2 * std::uint64_t{40}, round / 16 % 2};
    const std::uint32_t axes = 1 + round % 4;
    for (std::uint32_t axis = 0; axis < axes; ++axis) {
      // A ring of four is the same graph as a square of two by two.
      stencil.extents.push_back(5 + random.below(axes == 4 ? 2 : 60 / (axes * axes)));
      stencil.bytes.push_back(std::uint64_t{1000} * (1 + random.below(8)));
    }
    std::vector<std::uint32_t> extents;
    for (const Axis& axis : recognise_stencil(graph_of(shuffled_stencil(random, stencil)))) {
      extents.push_back(axis.extent);
      EXPECT_EQ(axis.periodic, stencil.periodic) << round;
    }
    EXPECT_THAT(extents, testing::UnorderedElementsAreArray(stencil.extents)) << round;
  }
}

TEST(Stencil, IsNotSeenInRandomTraffic) {
  Random random(15);
  TrafficBuilder traffic(256, "random");
  for (std::uint32_t flow = 0; flow < 700; ++flow)
    traffic.add(Rank(flow % 256), Rank(random.below(256)), 1000, 1);
  EXPECT_THAT(recognise_stencil(graph_of(std::move(traffic).finish())), testing::IsEmpty());
}

TEST(Grid, StretchesItsBoxesAlongTheHeavyAxis) {
  Random random(16);
  const Instance instance{shuffled_stencil(random, {{16, 16}, {4, 1}}), hierarchy("16:16", "0:1")};
  // Boxes of 8 by 2 cut the heavy axis once and the light one seven times; squares would cost 240.
  EXPECT_EQ(instance.problem().cost(map_grid(instance.problem(), {})), 16 * (4 + 7));
}

TEST(Grid, NestsCubes) {
  Random random(17);
  const Instance instance{shuffled_stencil(random, {{16, 16, 16}, {1, 1, 1}, true}),
                          hierarchy("8:8:8:8", "1:10:100:1000")};
  // Each axis has 16 planes of 256 edges, of which 8, 4, 2 and 2 belong to the four levels.
  EXPECT_EQ(instance.problem().cost(map_grid(instance.problem(), {})),
            3 * 256 * (8 + 4 * 10 + 2 * 100 + 2 * 1000));
}

TEST(Grid, FoldsOntoATorusSoThatNoEdgeTakesTwoHops) {
  Random random(19);
  const auto hops = [&](const std::vector<std::uint32_t>& extents, Machine machine) {
    const Instance instance{
        shuffled_stencil(random, {extents, std::vector<std::uint64_t>(extents.size(), 1), true}),
        std::move(machine)};
    const Placement placement = parse_chain("grid", {}).steps.front()->apply(instance.problem(), {}, {});
    EXPECT_EQ(std::set(placement.begin(), placement.end()).size(), placement.size());
    return instance.problem().cost(placement);
  };
  EXPECT_EQ(hops({30, 18}, torus(18, 30)), 2 * 30 * 18);
  EXPECT_EQ(hops({360}, torus(18, 20)), 360);
  // A node holds a square of 2 by 2, which keeps half of the edges inside.
  EXPECT_EQ(hops({24, 20}, torus(10, 12, 4)), 24 * 20);
}

TEST(Background, IsTakenOutOfADenseMatrix) {
  const Traffic grid = shuffled_grid(8, 100);
  TrafficBuilder traffic(grid, "dense");
  std::vector<Rank> all;
  for (Rank rank; rank.value < 64; ++rank.value) all.push_back(rank);
  traffic.add_all_to_all(all, 1'000'000, 1);
  const std::optional<Graph> rest = without_background(graph_of(std::move(traffic).finish()));
  ASSERT_TRUE(rest);
  EXPECT_EQ(rest->arcs(), 2 * grid.flows.size());
  for (const Flow& flow : grid.flows) EXPECT_EQ(rest->weight_between(flow.from.value, flow.to.value), 100);
  EXPECT_FALSE(without_background(graph_of(grid)));
}

TEST(SlotTree, IsExactForATreeAndNotForATorus) {
  Random random(18);
  const Machine table = as_distance_matrix(hierarchy("3:2:4", "1:10:100"));
  const SlotTree tree(*table.distance_matrix());
  EXPECT_TRUE(tree.is_exact());
  const Traffic traffic = random_traffic(random, 20);
  const Placement placement = random_placement(random, 20, table);
  EXPECT_TRUE(plain_cost(traffic, table, placement) ==
              plain_cost(traffic, tree.machine(), tree.from_matrix(placement)));
  EXPECT_EQ(tree.to_matrix(tree.from_matrix(placement)), placement);
  EXPECT_FALSE(SlotTree(*torus(5, 6).distance_matrix()).is_exact());
}

}  // namespace
}  // namespace rankfit::test
