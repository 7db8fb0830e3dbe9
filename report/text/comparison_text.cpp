#include "report/text/comparison_text.hpp"

#include <fmt/format.h>

#include "core/io/quantities.hpp"
#include "report/text/support/table.hpp"

namespace rankfit {

std::array<std::string, comparison_columns.size()> comparison_values(const HeuristicResult& result) {
  if (result.seeds.empty()) return {};
  const SeedSummary summary(result);
  return {fmt::to_string(summary.cost),           summary.ratio ? fmt::format("{:.6f}", *summary.ratio) : "",
          fmt::to_string(summary.off_node_bytes), fmt::to_string(summary.busiest_node_bytes),
          fmt::format("{:.6f}", summary.spread),  fmt::format("{:.4f}", summary.seconds)};
}

void write_comparison_table(std::ostream& out, std::span<const HeuristicResult> results) {
  Table table{{"input", "heuristic", "cost", "of default", "off-node", "busiest node", "spread", "seconds",
               "communication"}};
  for (const HeuristicResult& result : results) {
    if (result.seeds.empty()) {
      table.push_back({result.input, result.heuristic, "failed"});
      continue;
    }
    const SeedSummary summary(result);
    table.push_back({result.input, result.heuristic, with_separators(summary.cost),
                     summary.ratio ? fmt::format("{:.4f}", *summary.ratio) : "-",
                     byte_size(summary.off_node_bytes), byte_size(summary.busiest_node_bytes),
                     result.seeds.size() > 1 ? fmt::format("{:.2f}%", 100 * summary.spread) : "-",
                     fmt::format("{:.3f}", summary.seconds),
                     summary.communication ? duration_text(*summary.communication) : "-"});
  }
  write_aligned(out, table, 2);
}

void write_comparison_csv(std::ostream& out, std::span<const HeuristicResult> results) {
  Table table;
  const auto add = [&](std::string input, std::string heuristic, const auto& values, std::string error) {
    table.push_back({std::move(input), std::move(heuristic)});
    table.back().insert(table.back().end(), values.begin(), values.end());
    table.back().push_back(std::move(error));
  };
  add("input", "heuristic", comparison_columns, "error");
  for (const HeuristicResult& result : results)
    add(result.input, result.heuristic, comparison_values(result), result.error);
  write_csv(out, table);
}

}  // namespace rankfit
