#include <fmt/format.h>

#include "core/grid_traffic.hpp"
#include "core/parameter.hpp"
#include "mapper/best_swap.hpp"
#include "mapper/mapper.hpp"
#include "tests/support/generators.hpp"
#include "tests/support/sandbox.hpp"
#include "topology/allocation/host_list.hpp"
#include "topology/machine_description.hpp"
#include "topology/node/hwloc_node.hpp"

namespace rankfit::test {
namespace {

MapRequest strict_request(const Traffic& traffic, const Machine& machine, Placement baseline) {
  return {traffic,
          machine,
          std::move(baseline),
          parse_chain("auto", {}),
          {1, Effort::fast, {}},
          2,
          {.may_pack = false},
          true};
}

Placement in_order(std::uint32_t ranks) {
  Placement placement;
  for (std::uint32_t rank = 0; rank < ranks; ++rank) placement.emplace_back(rank);
  return placement;
}

/// Each host is granted its slots in a random order, and the baseline has the first ones.
MapRequest granted_request(Random& random, const Traffic& traffic, const Machine& machine,
                           Constraints::RankOrder order) {
  MapRequest request = strict_request(traffic, machine, random_placement(random, traffic.ranks, machine));
  Constraints& constraints = request.constraints;
  for (std::uint32_t host = 0; host < machine.hosts().size(); ++host)
    random.shuffle(constraints.granted_slots.emplace_back(machine.round_robin(host, nullptr)));
  constraints.rank_order = order;
  request.baseline = constraints.conform(machine, request.baseline);
  constraints.pinned = {Rank(random.below(traffic.ranks))};
  return request;
}

TEST(Constraints, GrantedSlotsRankOrderAndPinsHoldTogether) {
  using RankOrder = Constraints::RankOrder;
  Random random(62);
  for (int round = 0; round < 48; ++round) {
    const Machine machine = random_fabric(random);
    const Traffic traffic = random_traffic(random, 1 + random.below(machine.slots()));
    const RankOrder order = std::array{RankOrder::free, RankOrder::as_granted, RankOrder::by_slot}[round % 3];
    MapRequest request = granted_request(random, traffic, machine, order);
    request.objective = round % 2 == 0 ? Objective::distance : Objective::time;
    const Placement placement = find_mapping(request).placement;

    const Rank pinned = request.constraints.pinned.front();
    EXPECT_EQ(placement[pinned.value], request.baseline[pinned.value]) << round;
    std::vector<std::vector<Slot>> used(machine.hosts().size());
    for (const Slot slot : placement) used[machine.host_of(slot)].push_back(slot);
    for (std::uint32_t host = 0; host < used.size(); ++host) {
      std::vector<Slot> granted = request.constraints.granted_slots[host];
      granted.resize(machine.ranks_per_host(request.baseline)[host]);
      if (order != RankOrder::as_granted) std::ranges::sort(granted);
      if (order == RankOrder::free) std::ranges::sort(used[host]);
      EXPECT_EQ(used[host], granted) << round;
    }
  }
}

TEST(Constraints, APinHoldsAlsoWhereRanksMayPackAndTheLauncherOrdersThem) {
  Random random(63);
  for (int round = 0; round < 60; ++round) {
    const Machine machine = random_fabric(random);
    const Traffic traffic = random_traffic(random, 1 + random.below(machine.slots()));
    MapRequest request = granted_request(
        random, traffic, machine,
        round % 3 == 0 ? Constraints::RankOrder::by_slot : Constraints::RankOrder::as_granted);
    request.constraints.may_pack = true;
    request.objective = round % 2 == 0 ? Objective::distance : Objective::time;
    const Rank pinned = request.constraints.pinned.front();
    EXPECT_EQ(find_mapping(request).placement[pinned.value], request.baseline[pinned.value]) << round;
  }
}

TEST(Constraints, TheSearchChoosesAmongTheGrantedSlots) {
  // Three of the four lie on the second socket, so that is where the three partners belong.
  const Machine machine = cluster("package:2 numa:1 core:4", "a");
  const Traffic traffic{
      4, {{Rank(0), Rank(1), {100, 1}}, {Rank(0), Rank(2), {100, 1}}, {Rank(1), Rank(2), {100, 1}}}, {}};
  MapRequest request = strict_request(traffic, machine, {Slot(0), Slot(4), Slot(5), Slot(6)});
  request.constraints.granted_slots = {request.baseline};
  EXPECT_EQ(find_mapping(request).placement[3], Slot(0));
}

TEST(Constraints, HostsOfADistanceMatrixKeepTheirCountsToo) {
  const Machine machine = hierarchy("4:2").as_distance_matrix().value();
  const Traffic pair{2, {{Rank(0), Rank(1), {100, 1}}}, {}};
  MapRequest request = strict_request(pair, machine, {Slot(0), Slot(7)});
  EXPECT_EQ(machine.hosts_used(find_mapping(request).placement), 2);
  request.constraints.may_pack = true;
  EXPECT_TRUE(find_mapping(request).metrics.cost == 100);
}

TEST(Constraints, HoldOnAnyFabricAndTheCostIsExact) {
  Random random(61);
  for (int round = 0; round < 40; ++round) {
    const Machine machine = random_fabric(random);
    const Traffic traffic = random_traffic(random, 1 + random.below(machine.slots()));
    MapRequest request = strict_request(traffic, machine, random_placement(random, traffic.ranks, machine));
    for (std::uint32_t pins = random.below(4); pins > 0; --pins)
      request.constraints.pinned.emplace_back(random.below(traffic.ranks));
    const Mapping mapping = find_mapping(request);
    const Machine table = machine.as_distance_matrix().value();
    EXPECT_TRUE(mapping.metrics.cost == plain_cost(traffic, table, mapping.placement));
    EXPECT_TRUE(mapping.lower_bound <= mapping.metrics.cost &&
                mapping.metrics.cost <= plain_cost(traffic, table, request.baseline));
    EXPECT_EQ(machine.ranks_per_host(mapping.placement), machine.ranks_per_host(request.baseline));
    for (const Rank rank : request.constraints.pinned)
      EXPECT_EQ(mapping.placement[rank.value], request.baseline[rank.value]);
    EXPECT_EQ(find_best_swap(traffic, machine, request.baseline).best.has_value(),
              find_best_swap(traffic, table, request.baseline).best.has_value());
  }
}

TEST(Constraints, OnePinCostsNothingOnARegularMachine) {
  const Traffic traffic = shuffled_grid(8, 100);
  const Machine machine = hierarchy("4:2:4:2");
  MapRequest request = strict_request(traffic, machine, in_order(64));
  const WideCount free = find_mapping(request).metrics.cost;
  request.constraints.pinned = {Rank(0)};
  const Mapping pinned = find_mapping(request);
  EXPECT_EQ(pinned.placement.front(), Slot(0));
  EXPECT_TRUE(pinned.metrics.cost == free);
}

Machine described(const std::string& node, const std::string& hosts, const Network& network = {}) {
  MachineDescription description;
  description.nodes.set_default(load_node(node, {}));
  description.hosts = parse_hosts(hosts, {});
  description.network = network;
  return Machine(parts_of(description));
}

TEST(Constraints, APinnedHostOnTheSmallerSwitchStillGetsAnEndOfTheChain) {
  const Machine machine =
      described("core:4", "n[6,7,0-5]", regular_tree(expand_host_list("n[0-7]", {}), {6}, {}, {}));
  const Traffic chain = grid_traffic(std::vector<GridAxis>{{32}});
  Placement baseline = in_order(32);
  std::swap(baseline[5], baseline[20]);
  MapRequest request = strict_request(chain, machine, baseline);
  request.constraints.pinned = {Rank(0)};
  EXPECT_TRUE(find_mapping(request).metrics.cost == WideCount{2} * (24 * 1 + 6 * 100 + 200));
}

TEST(Constraints, AStencilIsLaidOntoATorusOfHosts) {
  const Machine machine = described(
      "core:4", "n[0-15]", {"", {}, false, {{{4, 4}, {true, true}, 1, expand_host_list("n[0-15]", {})}}});
  const Traffic grid = grid_traffic(std::vector<GridAxis>{{8, true}, {8, true}});
  // Half of the messages stay in a 2x2 box, and the others go to a neighbour.
  EXPECT_TRUE(find_mapping(strict_request(grid, machine, in_order(64))).metrics.cost == 128 * 1 + 128 * 150);
}

TEST(Constraints, HeavyRanksAreKeptApartThoughTheyTalkMost) {
  const Machine machine = described("numa:1(memory=1000) core:2", "a,b");
  const Traffic traffic{4, {{Rank(0), Rank(2), {1000, 1}}, {Rank(0), Rank(3), {10, 1}}}, {}};
  MapRequest request = strict_request(traffic, machine, in_order(4));
  const auto share_a_host = [&](std::size_t a, std::size_t b) {
    const Placement placement = find_mapping(request).placement;
    return machine.host_of(placement[a]) == machine.host_of(placement[b]);
  };
  EXPECT_TRUE(share_a_host(0, 2));
  request.constraints.peak_memory = {600, 100, 600, 100};
  EXPECT_FALSE(share_a_host(0, 2));
  EXPECT_TRUE(share_a_host(0, 3));

  request.constraints.peak_memory = {600, 600, 100, 100};
  EXPECT_FALSE(find_mapping(request).baseline_fits_memory);
  EXPECT_TRUE(find_mapping(request).fits_memory);
  request.constraints.peak_memory = {900, 600, 900, 600};
  EXPECT_FALSE(find_mapping(request).fits_memory);
  EXPECT_FALSE(share_a_host(0, 2)) << "no host may get fuller than by default";
}

TEST(Constraints, MemoryIsNeverExceededWhereTheDefaultFits) {
  Random random(62);
  for (int round = 0; round < 30; ++round) {
    const Machine machine =
        described("numa:1(memory=1000) core:4", fmt::format("n[0-{}]", 1 + random.below(4)));
    const Traffic traffic = random_traffic(random, machine.slots());
    MapRequest request = strict_request(traffic, machine, in_order(traffic.ranks));
    request.constraints.may_pack = round % 2 == 0;
    for (std::uint32_t rank = 0; rank < traffic.ranks; ++rank)
      request.constraints.peak_memory.push_back(rank % 4 == 0 ? 550 : random.below(150));
    const Placement placement = find_mapping(request).placement;
    std::vector<std::uint64_t> used(machine.hosts().size(), 0);
    for (std::uint32_t rank = 0; rank < traffic.ranks; ++rank)
      used[machine.host_of(placement[rank])] += request.constraints.peak_memory[rank];
    EXPECT_LE(std::ranges::max(used), 1000);
  }
}

}  // namespace
}  // namespace rankfit::test
