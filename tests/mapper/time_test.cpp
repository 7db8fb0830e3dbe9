#include "core/grid_traffic.hpp"
#include "heuristics/refine/time/time_state.hpp"
#include "mapper/mapper.hpp"
#include "mapper/verdict.hpp"
#include "tests/support/generators.hpp"
#include "tests/support/sandbox.hpp"
#include "topology/machine_file.hpp"

namespace rankfit::test {
namespace {

using testing::DoubleNear;

class Time : public Sandbox {
 protected:
  static Machine described(const std::string& keys) {
    return Machine(parts_of(read_machine_file(write("m.json", "{" + keys + "}"))));
  }

  static Placement one_by_one(std::uint32_t ranks) {
    Placement placement;
    for (std::uint32_t rank = 0; rank < ranks; ++rank) placement.emplace_back(rank);
    return placement;
  }

  static Traffic pairs_of(std::uint32_t ranks, const std::vector<std::array<std::uint32_t, 4>>& flows) {
    TrafficBuilder builder(ranks, "");
    for (const auto& flow : flows) builder.add(Rank(flow[0]), Rank(flow[1]), flow[2], flow[3]);
    return std::move(builder).finish();
  }

  /// Each rank's seconds of computing, in a run of that length.
  static std::vector<RankLoad> loads_of(double wall, const std::vector<double>& computing) {
    std::vector<RankLoad> loads;
    loads.reserve(computing.size());
    for (const double seconds : computing)
      loads.push_back(
          {Rank(static_cast<std::uint32_t>(loads.size())), "", "", wall, wall - seconds, seconds});
    return loads;
  }

  static MapRequest for_time(const Traffic& traffic, const Machine& machine,
                             std::span<const RankLoad> loads = {}) {
    MapRequest request{traffic, machine, one_by_one(traffic.ranks), parse_chain("auto", {}),
                       {},      2,       {.may_pack = false}};
    request.objective = Objective::time;
    request.loads = loads;
    return request;
  }

  static Prediction mapped(const MapRequest& request) {
    return predict(request.traffic, request.loads, {request.machine, request.baseline},
                   {request.machine, find_mapping(request).placement});
  }

  static Verdict verdict_on(const MapRequest& request) {
    const Mapping mapping = find_mapping(request);
    const Prediction prediction = mapped(request);
    return judge(mapping.baseline_metrics, mapping.metrics, {request.loads, 0, 1, &prediction});
  }

  static constexpr const char* two_leaves =
      R"("node": "core:2", "hosts": "n[0-3]", "network": {"type": "fat-tree", "fan_out": [2]})";
};

TEST_F(Time, IsTheBusiestLinkAndTheSlowestRank) {
  const Machine machine = described(std::string(two_leaves) + R"(,
      "bandwidth": {"nic": "100 B/s", "uplink": "50 B/s", "core": "1 kB/s", "socket": "500 B/s"},
      "latency": {"nic": "1 s", "uplink": "0.25 s", "core": "0.1 s"})");
  const Traffic traffic =
      pairs_of(8, {{0, 1, 1000, 2}, {0, 4, 200, 1}, {2, 6, 300, 1}, {4, 0, 400, 0}, {3, 3, 9999, 9}});
  const TimeModel model(machine, {});
  const PredictedTime time = predicted_time(traffic, model, one_by_one(8));
  EXPECT_DOUBLE_EQ(time.link_seconds, 500 / 50.0);
  EXPECT_EQ(model.links().name_of(time.busiest_link), "uplink of leaf1");
  EXPECT_DOUBLE_EQ(time.own_seconds, 1 + 2 * 0.1 + 200 / 500.0 + 1.5);
  EXPECT_DOUBLE_EQ(time.most_link_seconds, 500 / 50.0 + 400 / 100.0);
}

TEST_F(Time, AnAllToAllTakesAsLongAsItsPairs) {
  Random random(7);
  for (int round = 0; round < 60; ++round) {
    const Machine machine = random_fabric(random);
    Traffic traffic{machine.slots(), {}, {{{}, {1 + random.below(100'000), random.below(5)}}}};
    for (Rank rank; rank.value < traffic.ranks; ++rank.value) {
      if (rank.value < 2 || random.below(3) > 0) traffic.all_to_alls.front().members.push_back(rank);
    }
    Traffic pairs{traffic.ranks, {}, {}};
    for_each_pair(traffic, [&](const Flow& flow) { pairs.flows.push_back(flow); });
    const Placement placement = random_placement(random, traffic.ranks, machine);
    const TimeModel model(machine, {});
    const PredictedTime whole = predicted_time(traffic, model, placement);
    const PredictedTime plain = predicted_time(pairs, model, placement);
    EXPECT_THAT(whole.link_bytes, testing::Pointwise(DoubleNear(1e-3), plain.link_bytes));
    EXPECT_NEAR(whole.own_seconds, plain.own_seconds, 1e-12);
  }
}

TEST_F(Time, IncrementalUpdatesEqualThePlainEvaluation) {
  Random random(11);
  for (int round = 0; round < 60; ++round) {
    const Machine machine = random_fabric(random);
    const std::uint32_t ranks = 1 + random.below(machine.slots());
    TrafficBuilder builder(ranks, "");
    // Volumes of one size, so that the search leaves none out.
    for (std::uint32_t flow = 0; flow < std::min(3 * ranks, 40U); ++flow)
      builder.add(Rank(random.below(ranks)), Rank(random.below(ranks)), 50'000 + random.below(50'000),
                  random.below(9));
    const Traffic traffic = std::move(builder).finish();
    std::vector<RankWork> work(ranks);
    for (RankWork& one : work) one = {1e-5 * random.fraction(), 1e5 * random.fraction()};
    Turns turns{{}, 1 + round % most_turns};
    for (const Flow& flow : traffic.flows)
      turns.pairs.push_back(
          {{flow.from, flow.to}, {static_cast<Turn>(random.below(1 + round % most_turns))}});
    const TimeModel model(machine, work, &turns);
    const FlowGraph graph = FlowGraph::from_traffic(traffic, model, 0);
    TimeState state(model, graph, random_placement(random, ranks, machine), {{}, {}, 1, 1});
    state.sharpen(round % 6);
    for (int move = 0; move < 100; ++move) {
      const Vertex rank = random.below(ranks);
      const Slot slot(random.below(machine.slots()));
      if (state.occupant(slot) == rank) continue;
      state.try_swap(rank, slot);
      random.below(2) == 0 ? state.keep() : state.undo();
    }
    const PredictedTime time = predicted_time(traffic, model, state.placement());
    EXPECT_NEAR(state.peak().communication, time.communication(), 1e-12);
    EXPECT_NEAR(state.peak().node, time.node_seconds(), 1e-12);
    EXPECT_NEAR(state.value().cost, static_cast<double>(evaluate(traffic, machine, state.placement()).cost),
                1e-2);
    const double updated = state.value().seconds;
    state.sharpen(round % 6);
    EXPECT_NEAR(updated, state.value().seconds, 1e-3 * updated);
  }
}

TEST_F(Time, KeepsEveryRuleIsNeverSlowerAndIsRepeatable) {
  Random random(13);
  for (int round = 0; round < 30; ++round) {
    MachineParts parts = random_fabric(random).parts();
    for (Host& host : parts.hosts) host.memory_bytes = 0;
    const Machine unlimited(parts);
    const Traffic traffic = random_traffic(random, 1 + random.below(unlimited.slots()));
    const Placement usual = random_placement(random, traffic.ranks, unlimited);
    std::vector<std::uint64_t> needs;
    for (const Slot slot : usual)
      *parts.hosts[unlimited.host_of(slot)].memory_bytes += needs.emplace_back(1 + random.below(4));
    for (Host& host : parts.hosts) ++*host.memory_bytes;
    const Machine machine(parts);
    MapRequest request = for_time(traffic, machine);
    request.search.effort = Effort::fast;
    request.baseline = usual;
    request.constraints.peak_memory = needs;
    request.constraints.pinned = {Rank(random.below(traffic.ranks))};
    const Mapping mapping = find_mapping(request);
    EXPECT_TRUE(mapping.fits_memory);
    EXPECT_EQ(machine.ranks_per_host(mapping.placement), machine.ranks_per_host(usual));
    EXPECT_EQ(mapping.placement[request.constraints.pinned[0].value],
              usual[request.constraints.pinned[0].value]);
    EXPECT_LE(mapped(request).change.expected, 1e-9);
    request.threads = 1;
    EXPECT_EQ(find_mapping(request).placement, mapping.placement);
  }
}

TEST_F(Time, TakesLoadOffASlowHostWhichTheCostDoesNotSee) {
  const Machine machine =
      described(R"("node": "core:1", "hosts": "n[0-3]", "bandwidth": {"nic:n0": "1 Gbit/s"})");
  const Traffic traffic = pairs_of(4, {{0, 1, 900'000, 0}, {1, 2, 900'000, 0}, {2, 3, 90'000, 0}});
  MapRequest request = for_time(traffic, machine);
  EXPECT_EQ(find_mapping(request).placement[3], Slot(0));
  request.objective = Objective::distance;
  EXPECT_EQ(find_mapping(request).placement, request.baseline);
}

TEST_F(Time, BeatsTheCheapestPlacementOnATorus) {
  const Machine machine = described(
      R"("node": "core:4", "hosts": "n[0-5,9-14,20,22,24,26]", "bandwidth": {"link": "10 Gbit/s"},
         "network": {"type": "torus", "hosts": "n[0-26]", "dimensions": [3, 3, 3]})");
  Random random(3);
  const Traffic traffic = shuffled_stencil(random, {{4, 4, 4}, {1'000'000, 2'000'000, 3'000'000}});
  MapRequest request = for_time(traffic, machine);
  request.search.effort = Effort::fast;
  const double quickest = mapped(request).after.communication();
  request.objective = Objective::distance;
  EXPECT_LT(quickest, 0.95 * mapped(request).after.communication());
}

TEST_F(Time, ManySmallMessagesOutweighAFewBytes) {
  const Machine machine = described(R"("node": "core:2", "hosts": "a,b")");
  const Traffic traffic =
      pairs_of(4, {{0, 1, 90'000, 1}, {2, 3, 90'000, 1}, {0, 2, 8000, 1000}, {1, 3, 8000, 1000}});
  const Placement placement = find_mapping(for_time(traffic, machine)).placement;
  EXPECT_EQ(machine.host_of(placement[0]), machine.host_of(placement[2]));
}

TEST_F(Time, BusyRanksGetFastCoresAndSocketsOfTheirOwn) {
  MachineParts parts = described(R"("node": "package:2 core:2", "hosts": "a")").parts();
  const Traffic traffic = pairs_of(4, {{0, 1, 1000, 1}});
  const std::vector<RankLoad> loads = loads_of(10, {10, 10, 1, 1});
  const Machine sockets(parts);
  const Placement spread = find_mapping(for_time(traffic, sockets, loads)).placement;
  EXPECT_NE(sockets.core(spread[0]).package, sockets.core(spread[1]).package);

  parts.nodes.front().cores[0].is_efficiency_core = parts.nodes.front().cores[3].is_efficiency_core = true;
  const Machine hybrid(parts);
  const Placement placement = find_mapping(for_time(traffic, hybrid, loads)).placement;
  EXPECT_FALSE(hybrid.core(placement[0]).is_efficiency_core || hybrid.core(placement[1]).is_efficiency_core);

  std::vector<RankLoad> counted = loads_of(10, {10, 10, 10, 10});
  for (RankLoad& load : counted) load.cache_misses = load.rank.value < 2 ? 5e8 : 0;
  const Placement by_misses = find_mapping(for_time(traffic, sockets, counted)).placement;
  EXPECT_NE(sockets.core(by_misses[0]).package, sockets.core(by_misses[1]).package);
}

TEST_F(Time, MemorySaturatesInEachDomainAndL3CacheAndServesAllThreads) {
  const auto seconds_with = [&](const std::string& node, const Placement& placement, double threads = 1) {
    const Machine machine = described(
        R"("hosts": "a", "bandwidth": {"memory": "3 GB/s", "memory_core": "20 GB/s", "memory_l3": "25 GB/s"}, "node": ")" +
        node + '"');
    const std::vector<RankWork> work(placement.size(), {1, 6e9, threads});
    const auto ranks = static_cast<std::uint32_t>(placement.size());
    return predicted_time(pairs_of(ranks, {}), TimeModel(machine, work), placement).memory_seconds;
  };
  EXPECT_DOUBLE_EQ(seconds_with("numa:2 core:8", {Slot(0)}), 6 / 20.0);
  EXPECT_DOUBLE_EQ(seconds_with("numa:2 core:8", {Slot(0)}, 4), 6 / 24.0);
  EXPECT_DOUBLE_EQ(seconds_with("numa:2 core:8", {Slot(0), Slot(1)}), 12 / 24.0);
  EXPECT_DOUBLE_EQ(seconds_with("numa:2 core:8", {Slot(0), Slot(8)}), 6 / 20.0);
  EXPECT_DOUBLE_EQ(seconds_with("l3:8 core:8", {Slot(0), Slot(1)}), 12 / 25.0);
  EXPECT_DOUBLE_EQ(seconds_with("l3:8 core:8", {Slot(0), Slot(8)}), 6 / 20.0);
}

TEST_F(Time, HeavyRanksAreSpreadOverL3CachesOnlyIfTheirMissesShowThatItPays) {
  const Machine machine = described(R"("node": "l3:4 core:4", "hosts": "a")");
  const Traffic traffic = pairs_of(16, {{0, 1, 1000, 1}, {1, 2, 1000, 1}, {2, 3, 1000, 1}});
  const auto caches_of_the_first_four = [&](double misses) {
    std::vector<RankLoad> loads = loads_of(10, std::vector(16, 10.0));
    for (RankLoad& load : loads) load.cache_misses = load.rank.value < 4 ? misses : 0;
    const MapRequest request = for_time(traffic, machine, loads);
    const Placement placement =
        verdict_on(request).use_it ? find_mapping(request).placement : request.baseline;
    std::set<std::uint32_t> caches;
    for (int rank = 0; rank < 4; ++rank) caches.insert(placement[rank].value / 4);
    return caches.size();
  };
  EXPECT_GE(caches_of_the_first_four(1e9), 2);
  EXPECT_EQ(caches_of_the_first_four(1e6), 1);
}

TEST_F(Time, AGainFromMemoryTrafficThatWasNotCountedIsOnlyARange) {
  const Machine machine =
      described(R"("node": "package:2 core:2", "hosts": "a", "bandwidth": {"core": "1 kB/s"})");
  const Traffic traffic = pairs_of(4, {});
  std::vector<RankLoad> loads = loads_of(10, {10, 10, 1, 1});
  EXPECT_LT(mapped(for_time(traffic, machine, loads)).change.best, -0.02);
  EXPECT_EQ(mapped(for_time(traffic, machine, loads)).change.speedup(), std::nullopt);
  EXPECT_FALSE(verdict_on(for_time(traffic, machine, loads)).use_it);
  for (RankLoad& load : loads) load.cache_misses = load.rank.value < 2 ? 1e9 : 0;
  EXPECT_NEAR(mapped(for_time(traffic, machine, loads)).change.speedup().value_or(0), 1 / (1 - 6.4 / 15),
              1e-6);
}

TEST_F(Time, ThePredictionKeepsImbalanceApartAndStaysUnderItsCeiling) {
  const Machine machine = described(R"("node": "core:2", "hosts": "a,b", "bandwidth": {"nic": "1 kB/s"})");
  const Traffic traffic = pairs_of(4, {{0, 2, 2000, 0}, {1, 3, 2000, 0}});
  const Prediction balanced = mapped(for_time(traffic, machine, loads_of(10, {5, 5, 5, 5})));
  EXPECT_NEAR(balanced.change.expected, -0.4, 1e-3);
  EXPECT_DOUBLE_EQ(balanced.change.ceiling, -0.5);
  EXPECT_TRUE(balanced.change.ceiling <= balanced.change.best && balanced.change.best < -0.4 &&
              balanced.change.worst > -0.4);
  EXPECT_TRUE(verdict_on(for_time(traffic, machine, loads_of(10, {5, 5, 5, 5}))).use_it);

  EXPECT_THAT(verdict_on(for_time(traffic, machine, loads_of(1000, {999, 1, 1, 1}))).reason,
              HasSubstr("waiting for slower ranks"));
  EXPECT_THAT(verdict_on(for_time(traffic, machine, loads_of(1000, {996, 996, 996, 996}))).reason,
              HasSubstr("too little time"));

  const Prediction elsewhere = mapped(for_time(traffic, machine, loads_of(1.1, {1, 1, 1, 1})));
  EXPECT_TRUE(elsewhere.run.is_from_faster_links);
  EXPECT_NEAR(elsewhere.change.speedup().value_or(0), 5, 0.01);
}

TEST_F(Time, AGridGainsByItsProportionsAlone) {
  const Machine machine = described(R"("node": "core:16", "hosts": "n[1-16]")");
  const Traffic traffic = grid_traffic(std::array{GridAxis{16}, GridAxis{16}});
  MapRequest request = for_time(traffic, machine);
  request.search.effort = Effort::fast;
  EXPECT_TRUE(verdict_on(request).use_it);
}

}  // namespace
}  // namespace rankfit::test
