#include <gmock/gmock.h>

#include <set>

#include "core/parallel.hpp"
#include "heuristics/catalog.hpp"
#include "heuristics/support/bisection.hpp"
#include "tests/support/generators.hpp"

namespace rankfit::test {
namespace {

std::vector<Heuristic> with_roles(const std::set<Role>& roles) {
  std::vector<Heuristic> chosen;
  for (const Heuristic& heuristic : catalog()) {
    if (roles.contains(heuristic.role)) chosen.push_back(heuristic);
  }
  return chosen;
}

std::vector<Heuristic> movers_of_single_ranks() {
  std::vector<Heuristic> chosen = with_roles({Role::constructor, Role::refiner});
  std::erase_if(chosen, [](const Heuristic& heuristic) { return heuristic.name == "groups"; });
  return chosen;
}

std::string name_of(const testing::TestParamInfo<Heuristic>& test) { return std::string(test.param.name); }

Placement apply(const Heuristic& heuristic, const Problem& problem, const Search& search, Placement start) {
  return heuristic.apply(problem, search, std::move(start));
}

using EveryHeuristic = testing::TestWithParam<Heuristic>;
INSTANTIATE_TEST_SUITE_P(, EveryHeuristic,
                         testing::ValuesIn(with_roles({Role::baseline, Role::constructor, Role::refiner})),
                         name_of);

TEST_P(EveryHeuristic, IsValidAndRepeatableOnAnyThreadCount) {
  Random random(2);
  for (int round = 0; round < 40; ++round) {
    const bool on_matrix = round % 4 >= 2;
    const Machine machine = on_matrix ? random_table(random, 1 + random.below(40)) : random_machine(random);
    const std::uint32_t ranks = round % 2 == 0 ? machine.slots() : 1 + random.below(machine.slots());
    const Instance instance{random_traffic(random, ranks), machine};
    const Problem problem = instance.problem();
    const Search search{random.next(), Effort::fast, {}};
    const Placement start = random_placement(random, ranks, machine);

    const Placement placement = apply(GetParam(), problem, search, start);
    ASSERT_EQ(placement.size(), ranks);
    EXPECT_EQ(std::set(placement.begin(), placement.end()).size(), ranks);
    EXPECT_LT(std::ranges::max(placement).value, machine.slots());
    if (GetParam().role == Role::refiner) {
      EXPECT_LE(problem.cost(placement), problem.cost(start));
    }
    with_threads(3, [&] { EXPECT_EQ(apply(GetParam(), problem, search, start), placement); });
  }
}

using EveryOptimiser = testing::TestWithParam<Heuristic>;
INSTANTIATE_TEST_SUITE_P(, EveryOptimiser, testing::ValuesIn(movers_of_single_ranks()), name_of);

TEST_P(EveryOptimiser, UntanglesAGridWhateverTheScaleOfItsBytes) {
  const Machine machine = hierarchy("4:4:4", "1:10:100");
  Random random(3);
  const Placement start = random_placement(random, 64, machine);
  for (const std::uint64_t bytes : {1ULL, 1'000'000'000'000'000ULL}) {
    const Traffic traffic = shuffled_grid(8, bytes);
    const Graph graph = graph_for(traffic, machine);
    const Placement placement = apply(GetParam(), {traffic, graph, machine}, Search().piece(0, 0.03), start);
    // Nested squares are best: 64 edges inside packages, 32 between them, and 32 between nodes.
    constexpr int best = 64 + 32 * 10 + 32 * 100;
    EXPECT_LE(static_cast<int>(plain_cost(traffic, machine, placement) / bytes), best * 8 / 5) << bytes;
  }
}

TEST(Groups, ReunitesPackagesThatWereDealtOutAtRandom) {
  const Instance instance{shuffled_grid(16, 1), hierarchy("4:4:16", "1:10:100")};
  const Placement tiled = map_grid(instance.problem(), {});
  Random random(1);
  const Placement packages = random_placement(random, 64, hierarchy("64"));
  Placement placement;
  for (const Slot slot : tiled) placement.emplace_back(4 * packages[slot.value / 4].value + slot.value % 4);
  ASSERT_GT(instance.problem().cost(placement), instance.problem().cost(tiled) * 3 / 2);
  refine_by_moving_groups(instance.problem(), {}, placement);
  EXPECT_EQ(instance.problem().cost(placement), instance.problem().cost(tiled));
}

TEST(Bisection, ReachesTheAllowedSizeFromAnyStart) {
  Random random(5);
  for (int round = 0; round < 100; ++round) {
    const std::uint32_t size = 2 + random.below(40);
    const Graph graph = Graph::from_traffic(random_traffic(random, size), Weight{1} << 50);
    Sides sides(size);
    for (std::uint8_t& side : sides) side = random.below(4) == 0 ? 1 : 0;
    const std::uint32_t wanted = 1 + random.below(size - 1);
    refine_bisection(graph, {wanted, wanted}, sides);
    EXPECT_EQ(std::ranges::count(sides, 0), wanted);
  }
}

}  // namespace
}  // namespace rankfit::test
