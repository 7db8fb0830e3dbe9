#include <gmock/gmock.h>

#include "heuristics/exact/exact.hpp"
#include "mapper/best_swap.hpp"
#include "mapper/mapper.hpp"
#include "mapper/methods.hpp"
#include "tests/support/generators.hpp"

namespace rankfit::test {
namespace {

/// A tree or a table.
Machine machine_of_at_most(Random& random, std::uint32_t slots) {
  if (random.below(2) == 0) return random_table(random, 1 + random.below(slots));
  for (;;) {
    if (Machine machine = random_machine(random); machine.slots() <= slots) return machine;
  }
}

Instance instance_of_at_most(Random& random, std::uint32_t slots, std::uint32_t ranks) {
  Machine machine = machine_of_at_most(random, slots);
  ranks = std::min(ranks, machine.slots());
  return {random_traffic(random, ranks - random.below(2) * random.below(ranks)), std::move(machine)};
}

WideCount best_gain_by_trying_all(const Traffic& traffic, const Machine& machine, Placement placement) {
  const WideCount cost = plain_cost(traffic, machine, placement);
  WideCount least = cost;
  for (std::size_t a = 0; a < placement.size(); ++a) {
    for (std::size_t b = 0; b < a; ++b) {
      std::swap(placement[a], placement[b]);
      least = std::min(least, plain_cost(traffic, machine, placement));
      std::swap(placement[a], placement[b]);
    }
  }
  return cost - least;
}

Mapping map(const Instance& instance, Random& random, std::string_view chain, Effort effort,
            double share = 1) {
  return find_mapping({instance.traffic,
                       instance.machine,
                       random_placement(random, instance.traffic.ranks, instance.machine),
                       parse_chain(chain, {}),
                       {1, effort, {}, share},
                       2,
                       {.may_pack = true},
                       true});
}

TEST(Exact, AgreesWithTryingEveryPlacement) {
  Random random(20);
  for (int round = 0; round < 300; ++round) {
    const Instance instance = instance_of_at_most(random, 9, 7);
    const Mapping mapping = map(instance, random, "exact", Effort::standard);
    ASSERT_TRUE(mapping.metrics.cost == least_cost(instance.traffic, instance.machine)) << round;
    ASSERT_TRUE(mapping.lower_bound == mapping.metrics.cost) << round;
  }
}

TEST(Exact, GivesOneOptimumForATreeAndForItsTable) {
  Random random(21);
  for (int round = 0; round < 5; ++round) {
    const Instance tree{random_traffic(random, 12), hierarchy("2:3:2", "1:10:100")};
    const Mapping on_matrix =
        map({tree.traffic, as_distance_matrix(tree.machine)}, random, "exact", Effort::standard);
    EXPECT_TRUE(on_matrix.metrics.cost == map(tree, random, "exact", Effort::standard).metrics.cost);
  }
}

TEST(Exact, ProvesSixteenRanksOnATorus) {
  Random random(22);
  const Mapping mapping = map({shuffled_grid(4, 1), torus(4, 4)}, random, "exact", Effort::standard);
  EXPECT_EQ(static_cast<int>(mapping.metrics.cost), 32);
  EXPECT_EQ(static_cast<int>(mapping.lower_bound), 32);
}

TEST(Heuristics, ReachTheOptimumOfSmallProblems) {
  Random random(23);
  int misses = 0;
  for (int round = 0; round < 20; ++round) {
    const Instance instance{random_traffic(random, 14), hierarchy("2:2:4", "1:10:100")};
    const WideCount optimum = map(instance, random, "exact", Effort::standard).metrics.cost;
    const WideCount cost =
        map(instance, random, "multilevel+anneal+groups+swap", Effort::standard).metrics.cost;
    ASSERT_TRUE(cost >= optimum);
    if (cost > optimum + optimum / 100) ++misses;
  }
  EXPECT_LE(misses, 1);
}

TEST(LowerBound, NeverExceedsTheOptimum) {
  Random random(24);
  for (int round = 0; round < 300; ++round) {
    const Instance instance = instance_of_at_most(random, 9, 7);
    EXPECT_TRUE(methods_for(instance.machine).lower_bound(instance.problem(), max_slots, {}) <=
                least_cost(instance.traffic, instance.machine))
        << round;
  }
  for (int round = 0; round < 60; ++round) {
    const Instance instance{random_traffic(random, 2 + random.below(12)), random_machine(random)};
    if (instance.traffic.ranks > instance.machine.slots()) continue;
    const Placement best = optimum_on_tree(instance.traffic, instance.machine, {}).value();
    EXPECT_TRUE(methods_for(instance.machine).lower_bound(instance.problem(), max_slots, {}) <=
                plain_cost(instance.traffic, instance.machine, best))
        << round;
  }
}

TEST(LowerBound, RisesButHoldsWhenHostsMayNotBePacked) {
  Random random(25);
  int raised = 0;
  for (int round = 0; round < 40; ++round) {
    const Instance instance{random_traffic(random, 6), hierarchy("4:3", "1:100")};
    const WideCount bound = methods_for(instance.machine).lower_bound(instance.problem(), 2, {});
    EXPECT_TRUE(bound <= least_cost(instance.traffic, instance.machine, 2)) << round;
    if (bound > least_cost(instance.traffic, instance.machine)) ++raised;
  }
  EXPECT_GT(raised, 20);
}

TEST(LowerBound, ComesNearTheCostOfATiledGrid) {
  Random random(26);
  const Mapping mapping =
      map({shuffled_grid(16, 1000), hierarchy("4:4:16", "1:10:100")}, random, "auto", Effort::standard);
  EXPECT_TRUE(mapping.lower_bound <= mapping.metrics.cost);
  EXPECT_TRUE(mapping.lower_bound >= mapping.metrics.cost / 2);
}

TEST(BestSwap, AgreesWithTryingEverySwap) {
  Random random(27);
  for (int round = 0; round < 200; ++round) {
    const Instance instance = instance_of_at_most(random, 64, 24);
    const Traffic& traffic = instance.traffic;
    Placement placement = random_placement(random, traffic.ranks, instance.machine);
    const SwapCheck check = find_best_swap(traffic, instance.machine, placement);
    ASSERT_TRUE(check.is_done);
    const WideCount gain = best_gain_by_trying_all(traffic, instance.machine, placement);
    ASSERT_EQ(check.best.has_value(), gain > 0) << round;
    if (!check.best) continue;
    EXPECT_TRUE(check.best->gain == gain) << round;
    const WideCount before = plain_cost(traffic, instance.machine, placement);
    std::swap(placement[check.best->first.value], placement[check.best->second.value]);
    EXPECT_TRUE(plain_cost(traffic, instance.machine, placement) == before - gain) << round;
  }
}

TEST(Strong, LeavesNoSwapThatHelps) {
  Random random(28);
  for (int round = 0; round < 30; ++round) {
    const Instance instance = instance_of_at_most(random, 64, 40);
    for (const char* chain : {"auto", "greedy"}) {
      const Placement placement = map(instance, random, chain, Effort::strong, 1e-4).placement;
      EXPECT_TRUE(best_gain_by_trying_all(instance.traffic, instance.machine, placement) == 0)
          << round << chain;
    }
  }
}

}  // namespace
}  // namespace rankfit::test
