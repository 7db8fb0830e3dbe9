#pragma once

#include <iosfwd>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "core/ids.hpp"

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

struct ComparisonFormat {
  std::string_view name;
  void (*write)(std::ostream& out, std::span<const HeuristicResult> results);
};

std::span<const ComparisonFormat> comparison_formats();

}  // namespace rankfit
