#include "report/json/comparison_json.hpp"

#include <fmt/ostream.h>
#include <fmt/ranges.h>

#include "report/json/json_output.hpp"
#include "report/text/comparison_text.hpp"

namespace rankfit {

/// By hand, since JSON libraries round integers beyond 64 bits.
void write_comparison_json(std::ostream& out, std::span<const HeuristicResult> results) {
  std::vector<std::string> rows;
  for (const HeuristicResult& result : results) {
    std::string fields;
    const auto values = comparison_values(result);
    for (std::size_t i = 0; i < values.size(); ++i)
      fields += fmt::format(R"("{}":{},)", comparison_columns[i], values[i].empty() ? "null" : values[i]);
    const std::optional<double> communication =
        result.seeds.empty() ? std::nullopt : SeedSummary(result).communication;
    fields += fmt::format(R"("communication_seconds":{},)",
                          communication ? fmt::to_string(*communication) : "null");
    std::vector<std::string> runs;
    for (const SeedResult& seed : result.seeds)
      runs.push_back(
          fmt::format(R"({{"seed":{},"cost":{},"seconds":{:.4f}}})", seed.seed, seed.cost, seed.seconds));
    rows.push_back(fmt::format(R"({{"input":{},"heuristic":{},{}"error":{},"runs":[{}]}})",
                               json_string(result.input), json_string(result.heuristic), fields,
                               result.error.empty() ? "null" : json_string(result.error),
                               fmt::join(runs, ",")));
  }
  fmt::print(out, "{{\"results\":[\n{}\n]}}\n", fmt::join(rows, ",\n"));
}

}  // namespace rankfit
