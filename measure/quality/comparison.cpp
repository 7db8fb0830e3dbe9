#include "measure/quality/comparison.hpp"

#include <algorithm>
#include <chrono>

#include "planner/plan.hpp"

namespace rankfit {
namespace {

SeedResult result_of(const JobLayout& layout, const Placement& placement, std::uint64_t seed,
                     double seconds) {
  const Metrics metrics = evaluate(layout.profile.traffic, layout.machine, placement);
  const std::optional<Prediction> prediction = prediction_for(layout, {layout.machine, placement}, nullptr);
  return {seed,
          metrics.cost,
          metrics.off_node_bytes,
          busiest_node_bytes(layout.profile.traffic, layout.machine, placement),
          seconds,
          prediction ? std::optional(prediction->after.communication()) : std::nullopt};
}

}  // namespace

SeedSummary::SeedSummary(const HeuristicResult& result) {
  const std::vector<SeedResult>& seeds = result.seeds;
  const auto mean = [&](WideCount SeedResult::*figure) {
    WideCount sum = 0;
    for (const SeedResult& seed : seeds) sum += seed.*figure;
    return (sum + seeds.size() / 2) / seeds.size();
  };
  cost = mean(&SeedResult::cost);
  off_node_bytes = mean(&SeedResult::off_node_bytes);
  busiest_node_bytes = mean(&SeedResult::busiest_node_bytes);
  for (const SeedResult& seed : seeds) seconds += seed.seconds / static_cast<double>(seeds.size());
  for (const SeedResult& seed : seeds) {
    if (seed.communication_seconds)
      communication =
          communication.value_or(0) + *seed.communication_seconds / static_cast<double>(seeds.size());
  }
  const auto [least, most] = std::ranges::minmax(seeds, {}, &SeedResult::cost);
  if (cost > 0) spread = static_cast<double>(most.cost - least.cost) / static_cast<double>(cost);
  if (result.default_cost > 0) ratio = static_cast<double>(cost) / static_cast<double>(result.default_cost);
  if (cost == result.default_cost) ratio = 1;
}

std::vector<Chain> all_chains(const JobLayout& layout, const Where& where) {
  std::vector<Chain> chains;
  for (const Heuristic& heuristic : catalog()) {
    if (heuristic.role != Role::external && heuristic.can_take(layout.job.ranks, layout.machine.slots()))
      chains.push_back({{&heuristic}, {}, where});
  }
  return chains;
}

HeuristicResult default_result(const JobLayout& layout, const std::string& input, std::uint64_t seed) {
  const SeedResult usual = result_of(layout, layout.baseline.placement, seed, 0);
  return {input, "default", usual.cost, {usual}, {}};
}

HeuristicResult run_seeds(const JobLayout& layout, PlanOptions options, std::uint32_t seeds,
                          const HeuristicResult& baseline) {
  HeuristicResult result{baseline.input, options.search.chain.name(), baseline.default_cost, {}, {}};
  try {
    for (std::uint32_t turn = 0; turn < seeds; ++turn, ++options.search.seed) {
      const auto start = std::chrono::steady_clock::now();
      const Plan plan = make_plan(layout, options);
      const std::chrono::duration<double> time = std::chrono::steady_clock::now() - start;
      result.seeds.push_back(result_of(layout, plan.mapping.placement, options.search.seed, time.count()));
    }
  } catch (const InputError& error) {
    result.seeds.clear();
    result.error = error.what();
  }
  return result;
}

}  // namespace rankfit
