#include <gmock/gmock.h>

#include <map>
#include <numeric>

#include "heuristics/refine/partition.hpp"
#include "heuristics/refine/region_state.hpp"
#include "heuristics/support/dense_state.hpp"
#include "heuristics/support/gain_table.hpp"
#include "heuristics/support/vertex_heap.hpp"
#include "tests/support/generators.hpp"

namespace rankfit::test {
namespace {

TEST(GainTable, AgreesWithTheCostComputedAfresh) {
  Random random(4);
  for (int round = 0; round < 60; ++round) {
    const Machine machine = random_machine(random);
    const std::uint32_t ranks = 1 + random.below(machine.slots());
    const Instance instance{random_traffic(random, ranks), machine};
    const Problem problem = instance.problem();
    GainTable table(problem, random_placement(random, ranks, machine));
    for (int move = 0; move < 50; ++move) {
      const Vertex rank = random.below(ranks);
      const Slot to(random.below(machine.slots()));
      const Weight expected = problem.cost(table.placement()) - table.gain(rank, to);
      table.apply(rank, to);
      ASSERT_EQ(table.placement()[rank], to);
      ASSERT_EQ(problem.cost(table.placement()), expected);
    }
  }
}

/// Few enough bytes for a float to hold each sum exactly.
Traffic light_traffic(Random& random, std::uint32_t ranks) {
  TrafficBuilder traffic(ranks, "light");
  for (std::uint32_t flow = 0; flow < 4 * ranks; ++flow) {
    const Rank from(random.below(ranks));
    traffic.add(from, Rank(random.below(ranks)), 1 + random.below(9), 1);
  }
  return std::move(traffic).finish();
}

TEST(DenseState, PricesSwapsAsTheDefinitionDoes) {
  Random random(10);
  for (int round = 0; round < 60; ++round) {
    const std::uint32_t slots = 2 + random.below(40);
    const std::uint32_t ranks = 2 + random.below(slots - 1);
    const Instance instance{light_traffic(random, ranks), random_table(random, slots)};
    const DenseProblem dense(instance.problem());
    DenseState state(dense, random_placement(random, ranks, instance.machine));
    const auto cost = [&] {
      return static_cast<double>(plain_cost(instance.traffic, instance.machine, state.placement()));
    };
    const double first = cost();
    for (int turn = 0; turn < 50; ++turn) {
      const Vertex a = random.below(slots);
      const Vertex b = (a + 1 + random.below(slots - 1)) % slots;
      const double expected = cost() + state.loss(a, b);
      state.swap(a, b);
      ASSERT_EQ(cost(), expected);
      ASSERT_EQ(first + state.cost(), expected);
    }
  }
}

Region random_region(Random& random, std::uint32_t groups) {
  Region region;
  region.capacities.assign(groups, 3);
  region.distances.resize(groups);
  for (std::uint32_t a = 0; a < groups; ++a) {
    for (std::uint32_t b = 0; b < a; ++b)
      region.distances[a][b] = region.distances[b][a] = static_cast<float>(1 + random.below(9));
  }
  const Graph graph = Graph::from_traffic(light_traffic(random, 3 * groups - random.below(3)), 1 << 20);
  for (Vertex v = 0; v < graph.size(); ++v) {
    for (const Edge& edge : graph.edges(v))
      region.links.push_back({edge.to, static_cast<float>(edge.weight)});
    region.first_link.push_back(static_cast<std::uint32_t>(region.links.size()));
    region.group_of.push_back(static_cast<std::uint8_t>(v % groups));
    for (float& cost : region.outside_costs.emplace_back()) cost = static_cast<float>(random.below(50));
  }
  return region;
}

float cost_in(const Region& region, const std::vector<std::uint8_t>& group_of) {
  float cost = 0;
  for (Vertex v = 0; v < region.vertices(); ++v) {
    cost += region.outside_costs[v][group_of[v]];
    for (const Region::Link link : region.links_of(v))
      cost += link.weight * region.distances[group_of[v]][group_of[link.to]] / 2;
  }
  return cost;
}

template <std::uint32_t Width>
void expect_plain_prices(Random& random) {
  const Region region = random_region(random, Width - random.below(3));
  RegionState<Width> state(region);
  for (int turn = 0; turn < 100; ++turn) {
    const Vertex v = random.below(region.vertices());
    const auto to = static_cast<std::uint8_t>(random.below(region.groups()));
    const float expected = cost_in(region, state.group_of()) + state.loss(v, to);
    state.move(v, to, [](Vertex) {});
    ASSERT_EQ(cost_in(region, state.group_of()), expected);
    ASSERT_EQ(state.excess(to), std::ranges::count(state.group_of(), to) - 3);
  }
}

TEST(RegionState, PricesMovesAsTheDefinitionDoes) {
  Random random(11);
  for (int round = 0; round < 10; ++round) {
    expect_plain_prices<4>(random);
    expect_plain_prices<8>(random);
    expect_plain_prices<16>(random);
  }
}

TEST(Region, EndsWithinItsCapacitiesEvenWhenHot) {
  Random random(12);
  for (int round = 0; round < 100; ++round) {
    const Region region = random_region(random, 2 + random.below(max_region_groups - 1));
    const std::vector<std::uint8_t> group_of =
        anneal_region(region, {500, 100, 2000}, {random.next(), {}, {}});
    ASSERT_EQ(group_of.size(), region.vertices());
    for (std::uint32_t group = 0; group < region.groups(); ++group)
      EXPECT_LE(std::ranges::count(group_of, group), 3);
  }
}

TEST(VertexHeap, AgreesWithAMap) {
  Random random(13);
  VertexHeap heap(50);
  std::map<Vertex, Weight> keys;
  for (int turn = 0; turn < 5000; ++turn) {
    const Vertex v = random.below(50);
    const Weight change = Weight{random.below(21)} - 10;
    ASSERT_EQ(heap.contains(v), keys.contains(v));
    if (heap.contains(v)) {
      heap.add_to_key(v, change);
    } else {
      heap.push(v, change);
    }
    keys[v] += change;
    ASSERT_EQ(heap.top_key(),
              std::ranges::max_element(keys, {}, [](const auto& entry) { return entry.second; })->second);
    ASSERT_EQ(heap.top_key(), keys.at(heap.top()));
    if (random.below(3) == 0) keys.erase(heap.pop());
  }
}

}  // namespace
}  // namespace rankfit::test
