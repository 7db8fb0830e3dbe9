#include <algorithm>
#include <random>

#include "emitters/formats.hpp"
#include "measure/tune/layout_search.hpp"
#include "tests/support/sandbox.hpp"

namespace rankfit::test {
namespace {

/// A made-up job on nodes of 128 cores, whose time is a function of its layout.
struct ModelledJob {
  /// Returns the chosen layout.
  RankLayout tune() {
    limits.seconds_left = [this] { return budget - spent; };
    search.emplace(space, typed, limits);
    search->play([this](std::size_t entry, double limit) { return run(entry, limit); },
                 [](std::size_t, const TimedRun&) {});
    return search->entries[standings().choice().value()].layout;
  }

  LayoutRun run(std::size_t entry, double limit) {
    const RankLayout layout = search->entries[entry].layout;
    if (entry > 0 && layout == typed) return {.same_as = 0};
    started.push_back(layout);
    LayoutRun result{.peak_memory_bytes = memory(layout)};
    const double time = seconds(layout) * std::exp(noise * std::normal_distribution()(random));
    if (time == 0) return result.run.failure = "it failed", result;
    const double taken = std::min({time, limit, budget - spent});
    spent += taken;
    result.run.seconds = time;
    result.run.ran_out_of_time = taken < time;
    result.run.wall = std::chrono::ceil<std::chrono::milliseconds>(std::chrono::duration<double>(taken));
    return result;
  }

  Standings standings() const { return Standings(search->entries); }

  std::function<double(const RankLayout&)> seconds;  // 0 if it fails
  std::function<double(const RankLayout&)> memory = [](const RankLayout&) { return 0; };
  LayoutSpace space{.nodes = 4, .fewest_nodes = 4, .cores = 128, .threads_per_core = 2, .memory_domains = 8};
  RankLayout typed{4, 128, 1};
  SearchLimits limits{};
  double noise = 0;
  double budget = HUGE_VAL;
  std::mt19937 random{1};
  double spent = 0;
  std::vector<RankLayout> started{};
  std::optional<LayoutSearch> search{};
};

/// Least for these threads and that many of them on a node.
auto best_at(double threads, double per_node = 128) {
  return [=](const RankLayout& layout) {
    const bool is_cramped = layout.threads_per_node() < 128 && !layout.is_spread;
    return 100 * (1 + 0.2 * std::abs(std::log2(layout.threads / threads))) *
           (1 + 0.3 * std::abs(std::log2(layout.threads_per_node() / per_node))) * (is_cramped ? 1.2 : 1) *
           4 / layout.nodes;
  };
}

TEST(LayoutSearch, FindsTheBestThreadsFillAndHardwareThreads) {
  for (const std::uint32_t threads : {1, 2, 8, 32}) {
    for (const std::uint32_t per_node : {32, 64, 128, 256}) {
      ModelledJob job{.seconds = best_at(threads, per_node), .noise = 0.01};
      EXPECT_EQ(job.tune(), (RankLayout{4, per_node / threads, threads, per_node < 128}))
          << threads << " of " << per_node;
    }
  }
}

TEST(LayoutSearch, PrefersACompactBindingWhereThatIsFaster) {
  ModelledJob job{
      .seconds =
          [](const RankLayout& layout) {
            return layout.ranks_per_node != 32 || layout.threads > 1 ? 0 : layout.is_spread ? 100 : 80;
          },
      .typed = {4, 32, 1, true}};
  EXPECT_EQ(job.tune(), (RankLayout{4, 32, 1, false}));
}

TEST(LayoutSearch, EndsARunThatHasLostAndDoesNotRepeatIt) {
  ModelledJob job{.seconds = [](const RankLayout& layout) {
    return layout == RankLayout{4, 128, 1} ? 100 : 9800;
  }};
  EXPECT_EQ(job.tune(), job.typed);
  EXPECT_LT(job.spent, 151.0 * static_cast<double>(job.started.size()));
  for (const RankLayout& layout : job.started) EXPECT_EQ(std::ranges::count(job.started, layout), 1);
}

TEST(LayoutSearch, GoesOnPastLayoutsThatFail) {
  ModelledJob job{.seconds = [](const RankLayout& layout) {
    return layout.threads == 2 || layout.threads == 4 ? 0 : best_at(8)(layout);
  }};
  EXPECT_EQ(job.tune(), (RankLayout{4, 16, 8}));
  ModelledJob without_default{
      .seconds = [](const RankLayout& layout) { return layout.threads == 1 ? 0 : best_at(4)(layout); }};
  EXPECT_EQ(without_default.tune(), (RankLayout{4, 32, 4}));
  EXPECT_FALSE(without_default.standings().speedup(1));
}

TEST(LayoutSearch, GivesAProgramWithoutThreadsNone) {
  ModelledJob job{.seconds = best_at(8, 64)};
  job.space.has_threads = false;
  EXPECT_EQ(job.tune(), (RankLayout{4, 64, 1, true}));
  EXPECT_EQ(std::ranges::max(job.started, {}, &RankLayout::threads).threads, 1U);
}

TEST(LayoutSearch, NeverStartsALayoutWhoseMemoryWouldNotFit) {
  for (const double own : {0.0, 1e9, 5e9}) {
    const auto of_rank = [own](const RankLayout& layout) { return own + 600e9 / layout.ranks(); };
    ModelledJob job{.seconds = best_at(1),
                    .memory = of_rank,
                    .typed = {4, 8, 16},
                    .limits = {.node_memory_bytes = 256e9}};
    job.space.fewest_nodes = 1;
    const RankLayout best = job.tune();
    for (const RankLayout& layout : job.started)
      EXPECT_LE(layout.ranks_per_node * of_rank(layout), 256e9) << own;
    EXPECT_EQ(best.ranks_per_node, own == 0 ? 128U : own == 1e9 ? 64U : 16U);
    EXPECT_THAT(job.search->entries.back().skip_reason, HasSubstr("of memory"));
  }
}

TEST(LayoutSearch, TimesTheBestLayoutOnFewerNodes) {
  ModelledJob job{.seconds = best_at(4)};
  job.space.fewest_nodes = 1;
  EXPECT_EQ(job.tune(), (RankLayout{4, 32, 4}));
  for (const std::uint32_t nodes : {1, 2})
    EXPECT_NEAR(
        std::ranges::find(job.search->entries, RankLayout{nodes, 32, 4}, &TuneEntry::layout)->mean_seconds(),
        400.0 / nodes, 1e-6);
}

TEST(LayoutSearch, KeepsToItsTimeAndLeavesSomeForRepeats) {
  ModelledJob job{.seconds = best_at(32), .noise = 0.005, .budget = 1300};
  EXPECT_GT(job.tune().threads, 1U);
  EXPECT_LE(job.spent, 1300);
  EXPECT_TRUE(job.search->ran_out_of_time);
  EXPECT_TRUE(job.standings().speedup(*job.standings().choice())->is_faster());
}

TEST(LayoutSearch, AColdFirstRunMakesNoWinner) {
  int runs = 0;
  ModelledJob job{.seconds = [&](const RankLayout&) { return runs++ == 0 ? 180 : 100; }};
  EXPECT_EQ(job.tune(), job.typed);
}

TEST(LayoutSearch, AColdFirstRunDoesNotSwellALargeGain) {
  int runs = 0;
  ModelledJob job{.seconds = [&](const RankLayout& layout) {
    return runs++ == 0 ? 2000 : layout.threads == 2 ? 100 : 500;
  }};
  EXPECT_EQ(job.tune().threads, 2U);
  EXPECT_NEAR(job.standings().speedup(*job.standings().choice())->estimate, 5, 1e-9);
}

TEST(LayoutSearch, ClaimsAWinnerAmongEqualLayoutsAtMostOnceInTwenty) {
  constexpr unsigned trials = 300;
  for (const double noise : {0.003, 0.02, 0.1}) {
    for (const std::uint32_t cores : {2, 16}) {
      unsigned claims = 0;
      for (unsigned seed = 0; seed < trials; ++seed) {
        ModelledJob job{.seconds = [](const RankLayout&) { return 100; },
                        .space = {.cores = cores},
                        .typed = {1, cores, 1},
                        .noise = noise,
                        .random = std::mt19937(seed)};
        job.tune();
        claims += job.standings().speedup(*job.standings().choice())->is_faster() ? 1 : 0;
      }
      EXPECT_LE(claims, trials / 20) << noise << " on " << cores;
    }
  }
}

TEST(LayoutSearch, TheWinnersIntervalHoldsItsTrueSpeedUpThoughItWasPickedAmongMany) {
  constexpr unsigned trials = 300;
  unsigned misses = 0;
  for (unsigned seed = 0; seed < trials; ++seed) {
    ModelledJob job{.seconds =
                        [](const RankLayout& layout) {
                          return layout == RankLayout{1, 16, 1} ? 130 : 100;
                        },
                    .space = {.cores = 16},
                    .typed = {1, 16, 1},
                    .noise = 0.03,
                    .random = std::mt19937(seed)};
    job.tune();
    const auto [low, high] = job.standings().speedup(*job.standings().choice())->interval.value();
    misses += low > 1.3 || high < 1.3 ? 1 : 0;
  }
  EXPECT_LE(misses, trials / 20);
}

TEST(LayoutSpace, ThreadsDoNotStraddleMemoryDomains) {
  const LayoutSpace space{.cores = 96, .memory_domains = 8};
  std::vector<std::uint32_t> counts;
  for (RankLayout layout{1, 96, 1}; layout.threads < 96; counts.push_back(layout.threads))
    layout = space.thread_steps(layout).front();
  EXPECT_THAT(counts, ElementsAre(2, 3, 4, 6, 12, 24, 48, 96));
}

TEST(RankBlocks, PalsGetsItsDepthOrAListOfCpus) {
  Node node = flat_node(4);
  for (Core& core : node.cores) core.cpus.emplace_back(core.number + 4);
  Job job;
  job.launch = {"mpiexec", "-n", "64", "--ppn", "8", "--cpu-bind", "core", "--hostfile", "hosts", "./app"};
  job.mpirun.vendor = MpiLibrary::Vendor::cray;
  const auto line = [&](const RankBlocks& blocks) {
    return shell_line(own_format(job)->launcher->start_in_blocks(job, blocks).command);
  };
  EXPECT_EQ(line({3, 2, 2, false, node}),
            "mpiexec -n 6 --ppn 2 --depth 2 --cpu-bind depth --hostfile hosts ./app");
  EXPECT_EQ(line({3, 2, 4, true, node}),
            "mpiexec -n 6 --ppn 2 --depth 4 --cpu-bind list:0-1,4-5:2-3,6-7 --hostfile hosts ./app");
}

}  // namespace
}  // namespace rankfit::test
