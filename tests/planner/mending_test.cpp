#include <numeric>
#include <random>
#include <set>

#include "model/crowding.hpp"
#include "planner/mending/evidence.hpp"
#include "planner/mending/wider_binding.hpp"
#include "tests/support/sandbox.hpp"
#include "topology/node/hwloc_node.hpp"
#include "topology/node/slots.hpp"

namespace rankfit::test {
namespace {

Node epyc() { return load_node("package:2 numa:4 l3:4 core:4 pu:1", {}); }

/// Rank i is on CPU i times `stride`.
std::vector<RankDemand> on_single_cpus(std::uint32_t ranks, std::uint32_t threads, std::uint32_t stride = 1) {
  std::vector<RankDemand> demands;
  for (std::uint32_t rank = 0; rank < ranks; ++rank) demands.push_back({{rank * stride}, threads});
  return demands;
}

std::vector<std::uint32_t> starts_of(const std::optional<std::vector<CoreRange>>& cores) {
  std::vector<std::uint32_t> starts;
  for (const CoreRange range : cores.value()) starts.push_back(range.begin);
  return starts;
}

TEST(Spreading, AnyNumberOfRanksLoadsAllCachesDomainsAndPackagesEvenly) {
  const std::vector<std::uint32_t> order = spread_slots(epyc(), 1, 128);
  for (const std::uint32_t group : {4, 16, 64}) {
    std::vector<int> counts(128 / group);
    for (const std::uint32_t core : order) {
      ++counts[core / group];
      ASSERT_LE(std::ranges::max(counts) - std::ranges::min(counts), 1) << group;
    }
  }
}

TEST(WiderBinding, EachRankGetsACacheAndTheRanksAreSpread) {
  EXPECT_THAT(starts_of(cores_for_threads(epyc(), on_single_cpus(8, 3))),
              ElementsAre(0, 16, 32, 48, 64, 80, 96, 112));
}

TEST(WiderBinding, RanksStayInTheDomainsThatTheLauncherSpreadThemOver) {
  const std::vector<RankDemand> ranks{{{113}, 8}, {{49}, 8}, {{50}, 8}};
  EXPECT_THAT(starts_of(cores_for_threads(epyc(), ranks)), ElementsAre(112, 48, 56));
}

TEST(WiderBinding, OtherRanksGoNearTheirGpus) {
  Node node = epyc();
  for (const std::uint32_t first : {48, 16, 112, 80}) {
    std::vector<std::uint32_t>& near = node.gpus.emplace_back().near_cores;
    near.resize(16);
    std::iota(near.begin(), near.end(), first);
  }
  EXPECT_THAT(starts_of(cores_for_threads(node, on_single_cpus(4, 8))), ElementsAre(48, 16, 112, 80));
}

TEST(WiderBinding, NoCoreIsSharedAndNoRankLoses) {
  const Node node = epyc();
  std::mt19937 random(1);
  int mended = 0;
  for (int trial = 0; trial < 300; ++trial) {
    std::vector<RankDemand> ranks(1 + random() % 40);
    for (RankDemand& rank : ranks) {
      rank = {std::vector<std::uint32_t>(1 + random() % 4), static_cast<std::uint32_t>(1 + random() % 12)};
      std::iota(rank.cpus.begin(), rank.cpus.end(), random() % 31 * 4);
    }
    const auto cores = cores_for_threads(node, ranks);
    if (!cores) continue;
    ++mended;
    std::set<std::uint32_t> taken;
    for (const CoreRange range : *cores) {
      ASSERT_TRUE(range.size() > 0 && range.end <= 128);
      for (std::uint32_t core = range.begin; core < range.end; ++core) ASSERT_TRUE(taken.insert(core).second);
    }
    EXPECT_GE(running_threads(node, ranks, *cores), running_threads(ranks));
  }
  EXPECT_GT(mended, 250);
  EXPECT_FALSE(cores_for_threads(flat_node(2), on_single_cpus(3, 1, 0)));
  EXPECT_FALSE(cores_for_threads(flat_node(4), std::vector<RankDemand>{{{0, 1, 2}, 3}, {{3}, 3}}));
}

TEST(Crowding, IsToldFromThreadsThatWorkAtDifferentTimesEvenOnABusyMachine) {
  const auto is_found = [](double cpu, double wait) {
    RankLoad load{.rank = Rank(0), .host = "a", .cpus = "0", .wall_seconds = 10, .cpu_seconds = 2 * cpu};
    load.threads.assign(2, {"0", cpu, wait});
    return !find_crowds({&load, 1}).empty();
  };
  EXPECT_TRUE(is_found(5, 5));
  EXPECT_TRUE(is_found(1, 9)) << "other processes took most of the CPU";
  EXPECT_FALSE(is_found(5, 0));
  EXPECT_FALSE(is_found(1, 4));
}

TEST(MendingHistory, ConfirmsAGainAndUndoesALoss) {
  const auto reason = [](std::initializer_list<double> mended_seconds, std::size_t typed_since = 0) {
    std::vector<MeasuredRun> runs{{.id = "", .mpi_seconds = 100, .launch_seconds = 100, .binding = 7}};
    for (const double seconds : mended_seconds)
      runs.push_back({.id = "",
                      .has_failed = seconds == 0,
                      .launch_seconds = seconds,
                      .binding = 7,
                      .was_mended = true});
    runs.insert(runs.end(), typed_since, MeasuredRun(runs.front()));
    return reason_not_to_mend(runs, 7).value_or("");
  };
  EXPECT_EQ(reason({}), "");
  EXPECT_EQ(reason({50, 50, 130}), "");
  EXPECT_EQ(reason({104}), "");
  EXPECT_EQ(reason({104, 103}), "a wider binding took 3% longer");
  EXPECT_EQ(reason({130}), "a wider binding took 30% longer");
  EXPECT_EQ(reason({130}, 10), "") << "it gets another try";
  EXPECT_NE(reason({130, 130, 130}, 10), "");
  EXPECT_THAT(reason({0, 0}), HasSubstr("failed"));
}

}  // namespace
}  // namespace rankfit::test
