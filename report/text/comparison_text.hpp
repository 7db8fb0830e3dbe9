#pragma once

#include <array>
#include <ostream>
#include <span>
#include <string>

#include "measure/quality/comparison.hpp"

namespace rankfit {

void write_comparison_table(std::ostream& out, std::span<const HeuristicResult> results);
void write_comparison_csv(std::ostream& out, std::span<const HeuristicResult> results);

inline constexpr std::array comparison_columns{"cost",   "ratio",  "off_node_bytes", "busiest_node_bytes",
                                               "spread", "seconds"};

/// For programs; empty where there is no value.
std::array<std::string, comparison_columns.size()> comparison_values(const HeuristicResult& result);

}  // namespace rankfit
