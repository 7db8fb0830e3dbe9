#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "planner/layout/job_layout.hpp"

namespace rankfit {

/// One heuristic on one input, with one seed.
struct SeedResult {
  std::uint64_t seed;
  WideCount cost;
  WideCount off_node_bytes;
  WideCount busiest_node_bytes;
  double seconds;
  std::optional<double> communication_seconds;  // by the time model
};

/// The same over all seeds.
struct HeuristicResult {
  std::string input;
  std::string heuristic;
  WideCount default_cost;
  std::vector<SeedResult> seeds;  // none if it failed
  std::string error;
};

/// Means over the seeds.
struct SeedSummary {
  explicit SeedSummary(const HeuristicResult& result);

  WideCount cost;
  WideCount off_node_bytes;
  WideCount busiest_node_bytes;
  std::optional<double> ratio;  // none if only the default costs nothing
  std::optional<double> communication;
  double spread = 0;
  double seconds = 0;
};

/// Each heuristic that can take this job, alone.
std::vector<Chain> all_chains(const JobLayout& layout, const Where& where);

HeuristicResult default_result(const JobLayout& layout, const std::string& input, std::uint64_t seed);

/// Runs the options' chain with that many seeds, from theirs on. If it fails, the result says why.
HeuristicResult run_seeds(const JobLayout& layout, PlanOptions options, std::uint32_t seeds,
                          const HeuristicResult& baseline);

}  // namespace rankfit
