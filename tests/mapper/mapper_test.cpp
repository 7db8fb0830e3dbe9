#include "mapper/mapper.hpp"

#include <map>
#include <set>

#include "mapper/verdict.hpp"
#include "tests/support/generators.hpp"
#include "tests/support/sandbox.hpp"

namespace rankfit::test {
namespace {

Mapping map(const Traffic& traffic, const Machine& machine, const Placement& baseline, std::string_view chain,
            Search search = {1, Effort::fast, {}}) {
  return find_mapping({traffic, machine, baseline, parse_chain(chain, {}), search, 2, {}});
}

TEST(Evaluation, AgreesWithTheDefinition) {
  Random random(6);
  for (int round = 0; round < 200; ++round) {
    const Machine machine = random_machine(random);
    const Traffic traffic = random_traffic(random, 1 + random.below(machine.slots()));
    const Placement placement = random_placement(random, traffic.ranks, machine);
    WideCount off_node = 0;
    for_each_pair(traffic, [&](const Flow& flow) {
      if (machine.host_name(placement[flow.from.value]) != machine.host_name(placement[flow.to.value]))
        off_node += flow.volume.bytes;
    });
    const Metrics metrics = evaluate(traffic, machine, placement);
    EXPECT_TRUE(metrics.cost == plain_cost(traffic, machine, placement));
    EXPECT_TRUE(metrics.off_node_bytes == off_node);
  }
}

TEST(Evaluation, IsTheSameForRelabelledRanks) {
  Random random(16);
  for (int round = 0; round < 200; ++round) {
    const Machine machine = round % 2 == 0 ? random_machine(random) : random_table(random, 12);
    const Traffic traffic = random_traffic(random, 1 + random.below(machine.slots()));
    const Placement placement = random_placement(random, traffic.ranks, machine);
    std::vector<Rank> label;
    for (std::uint32_t rank = 0; rank < traffic.ranks; ++rank) label.emplace_back(rank);
    random.shuffle(label);

    TrafficBuilder relabelled(traffic.ranks, "test");
    for (const Flow& flow : traffic.flows)
      relabelled.add(label[flow.from.value], label[flow.to.value], flow.volume.bytes, flow.volume.messages);
    for (AllToAll all_to_all : traffic.all_to_alls) {
      for (Rank& member : all_to_all.members) member = label[member.value];
      relabelled.add_all_to_all(all_to_all.members, all_to_all.per_pair.bytes, all_to_all.per_pair.messages);
    }
    Placement moved(traffic.ranks);
    for (std::uint32_t rank = 0; rank < traffic.ranks; ++rank) moved[label[rank].value] = placement[rank];
    const Metrics before = evaluate(traffic, machine, placement);
    const Metrics after = evaluate(std::move(relabelled).finish(), machine, moved);
    EXPECT_TRUE(after.cost == before.cost && after.off_node_bytes == before.off_node_bytes);
  }
}

TEST(Evaluation, RejectsAnInvalidPlacement) {
  const Traffic traffic{2, {}, {}};
  for (const Placement& placement :
       {Placement{Slot(1), Slot(1)}, Placement{Slot(0), Slot(4)}, Placement{Slot(0)}}) {
    EXPECT_THROW(evaluate(traffic, hierarchy("4"), placement), std::logic_error);
  }
}

TEST(Auto, IsNoWorseThanTheDefaultOrAClassicHeuristic) {
  Random random(7);
  for (int round = 0; round < 15; ++round) {
    const Machine machine = random_machine(random);
    const Traffic traffic = random_traffic(random, 1 + random.below(machine.slots()));
    const Placement baseline = random_placement(random, traffic.ranks, machine);
    const WideCount cost =
        plain_cost(traffic, machine, map(traffic, machine, baseline, "auto", {}).placement);
    EXPECT_TRUE(cost <= plain_cost(traffic, machine, baseline));
    for (const char* name : {"greedy", "metis", "scotch", "spectral"})
      EXPECT_TRUE(cost <= map(traffic, machine, baseline, name, {}).metrics.cost) << name;
  }
}

TEST(Auto, GivesOnePlacementOnAnyThreadCount) {
  Random random(30);
  for (const Machine& machine : {hierarchy("8:2:4:10", "1:10:100:200"), torus(6, 7), torus(15, 20)}) {
    const Traffic traffic = random_traffic(random, machine.slots() - 3);
    const Placement baseline = random_placement(random, traffic.ranks, machine);
    const auto on = [&](int threads) {
      return find_mapping({traffic,
                           machine,
                           baseline,
                           parse_chain("auto", {}),
                           {1, Effort::standard, {}, 0.2},
                           threads,
                           {}})
          .placement;
    };
    EXPECT_EQ(on(1), on(3));
  }
}

std::map<std::string, Traffic> awkward_traffic() {
  const auto pattern =
      [](std::uint32_t ranks,
         const std::function<std::pair<std::uint32_t, std::uint64_t>(std::uint32_t)>& sent_by) {
        TrafficBuilder traffic(ranks, "awkward");
        for (std::uint32_t rank = 0; rank < ranks; ++rank)
          traffic.add(Rank(rank), Rank(sent_by(rank).first), sent_by(rank).second, 1);
        return std::move(traffic).finish();
      };
  return {{"one rank", pattern(1, [](auto) { return std::pair(0, 5); })},
          {"no traffic", Traffic{40, {}, {}}},
          {"disconnected rings", pattern(60, [](auto rank) { return std::pair((rank + 12) % 60, 1000); })},
          {"a hub", pattern(64, [](auto rank) { return std::pair(63, 1 + rank); })},
          {"a prime count", pattern(61, [](auto rank) { return std::pair(rank * 7 % 61, 1000); })},
          {"spare slots", pattern(20, [](auto rank) { return std::pair((rank + 7) % 20, 1000); })},
          {"1 to 10^15", pattern(64, [](auto rank) {
             return std::pair((rank * 5 + 3) % 64, rank % 3 == 0 ? 1'000'000'000'000'000 : 1);
           })}};
}

TEST(Auto, IsValidAndNoWorseThanTheDefaultInAwkwardCases) {
  for (const auto& [name, traffic] : awkward_traffic()) {
    Placement block;
    for (Slot slot; slot.value < traffic.ranks; ++slot.value) block.push_back(slot);
    for (const Machine& machine : {hierarchy("4:2:8"), hierarchy("7:3:50"), torus(8, 8), torus(17, 19)}) {
      for (const Effort effort : {Effort::fast, Effort::standard, Effort::strong}) {
        const Placement placement = map(traffic, machine, block, "auto", {1, effort, {}, 0.002}).placement;
        EXPECT_EQ(std::set(placement.begin(), placement.end()).size(), traffic.ranks) << name;
        EXPECT_TRUE(plain_cost(traffic, machine, placement) <= plain_cost(traffic, machine, block)) << name;
      }
    }
  }
}

TEST(Auto, LeavesSpareHostsEmptyWhenAllRanksTalk) {
  Random random(32);
  for (const std::uint32_t side : {12, 24}) {
    TrafficBuilder builder(shuffled_grid(side, 1000), "dense");
    std::vector<Rank> all;
    for (Rank rank; rank.value < side * side; ++rank.value) all.push_back(rank);
    builder.add_all_to_all(all, 100'000, 1);
    const Machine machine = hierarchy("12:2:40");
    const Mapping mapping =
        map(std::move(builder).finish(), machine, random_placement(random, side * side, machine), "auto");
    EXPECT_EQ(mapping.metrics.hosts_used, side * side / 24);
  }
}

TEST(Auto, LaysAShuffledGridOnItsTorus) {
  Random random(31);
  for (const std::uint32_t side : {6, 20}) {
    const Machine machine = torus(side, side);
    const Mapping mapping =
        map(shuffled_grid(side, 1), machine, random_placement(random, side * side, machine), "auto", {});
    EXPECT_EQ(static_cast<std::uint32_t>(mapping.metrics.cost), 2 * side * side);
  }
}

TEST(Auto, FindsTheBestTilingOfAGridAndThenKeepsIt) {
  const Machine machine = hierarchy("4:4:4", "1:10:100");
  const Traffic traffic = shuffled_grid(8, 1);
  Random random(8);
  const Mapping first = map(traffic, machine, random_placement(random, 64, machine), "auto", {});
  EXPECT_EQ(static_cast<int>(first.metrics.cost), 64 + 32 * 10 + 32 * 100);
  const Mapping again = map(traffic, machine, first.placement, "auto", {9, Effort::fast, {}});
  EXPECT_EQ(again.made_by, "default");
  EXPECT_EQ(again.placement, first.placement);
}

TEST(Auto, GivesTheDefaultWhenTimeHasRunOut) {
  const Machine machine = hierarchy("4:4");
  Random random(9);
  const Placement baseline = random_placement(random, 16, machine);
  EXPECT_EQ(map(shuffled_grid(4, 1), machine, baseline, "auto",
                {1, Effort::strong, std::chrono::steady_clock::now()})
                .placement,
            baseline);
}

TEST(Chain, TakesOnlyKnownNamesAndRefinersAfterTheFirst) {
  EXPECT_EQ(parse_chain("Metis + anneal+swap", {}).name(), "metis+anneal+swap");
  EXPECT_EQ(parse_chain("exec:./My+Mapper+swap", {}).program, "./My+Mapper");
  EXPECT_THAT(refusal([] { parse_chain("gredy", {"--heuristic"}); }),
              HasSubstr("unknown heuristic 'gredy'; use one of: auto"));
  EXPECT_THAT(refusal([] { parse_chain("swap+metis", {"--heuristic"}); }), HasSubstr("throw away"));
}

TEST(Verdict, AsksForAGainThatCanMatter) {
  const auto metrics = [](WideCount cost, std::uint32_t crowd = 4) {
    return Metrics{cost, 100, cost / 500, {}, 2, 8, crowd};
  };
  const auto load = [](double mpi_seconds, double cpu_seconds) {
    return std::vector{RankLoad{Rank(0), "a", "0", 10, mpi_seconds, cpu_seconds, 0}};
  };
  EXPECT_TRUE(judge(metrics(1000), metrics(500), {}).use_it);
  EXPECT_TRUE(judge(metrics(1000), metrics(500), {load(3, 10)}).use_it);
  EXPECT_TRUE(judge(metrics(1000), metrics(500), {load(3, 40), 0, 4}).use_it);
  const std::vector<std::pair<Verdict, std::string>> refusals{
      {judge(metrics(1000), metrics(1000), {}), "no cheaper"},
      {judge(metrics(1000), metrics(1001), {}), "costs more"},
      {judge(metrics(1000), metrics(990), {}), "less than 2%"},
      {judge(metrics(1000), metrics(500), {load(0.01, 10)}), "too little time in MPI"},
      {judge(metrics(1000), metrics(500), {load(3, 40)}), "--cores-per-rank"},
      {judge(metrics(1000), metrics(500), {load(3, 10), 2}), "lacks the traffic of 2 ranks"},
      {judge(metrics(400), metrics(200, 8), {}), "crowding"}};
  for (const auto& [verdict, reason] : refusals) {
    EXPECT_FALSE(verdict.use_it);
    EXPECT_THAT(verdict.reason, HasSubstr(reason));
  }
}

TEST(Verdicts, ASearchThatRanOutOfTimeIsNotReportedAsNoGain) {
  Metrics same{};
  same.cost = same.bytes = 1000;
  EXPECT_FALSE(judge(same, same, {}).lacked_time);
  const Verdict verdict = judge(same, same, {.loads = {}, .was_cut_short = true});
  EXPECT_TRUE(verdict.lacked_time && !verdict.use_it);
  EXPECT_THAT(verdict.reason, HasSubstr("ran out of time"));
  EXPECT_FALSE(judge({}, {}, {.loads = {}, .was_cut_short = true}).lacked_time)
      << "silent ranks have nothing to gain";
}

}  // namespace
}  // namespace rankfit::test
