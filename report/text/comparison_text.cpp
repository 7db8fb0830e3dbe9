#include "report/text/comparison_text.hpp"

#include <fmt/ostream.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <array>
#include <ostream>
#include <sstream>

#include "report/html/page.hpp"
#include "report/text/metrics_text.hpp"
#include "report/text/table.hpp"
#include "topology/speeds.hpp"

namespace rankfit {
namespace {

/// Means over the seeds.
struct Summary {
  explicit Summary(const HeuristicResult& result) {
    const std::vector<SeedResult>& seeds = result.seeds;
    const auto mean = [&](WideCount SeedResult::*figure) {
      WideCount sum = 0;
      for (const SeedResult& attempt : seeds) sum += attempt.*figure;
      return (sum + seeds.size() / 2) / seeds.size();
    };
    cost = mean(&SeedResult::cost);
    off_node_bytes = mean(&SeedResult::off_node_bytes);
    busiest_node_bytes = mean(&SeedResult::busiest_node_bytes);
    for (const SeedResult& attempt : seeds) seconds += attempt.seconds / static_cast<double>(seeds.size());
    for (const SeedResult& attempt : seeds) {
      if (attempt.communication_seconds)
        communication =
            communication.value_or(0) + *attempt.communication_seconds / static_cast<double>(seeds.size());
    }
    const auto [least, most] = std::ranges::minmax(seeds, {}, &SeedResult::cost);
    if (cost > 0) spread = static_cast<double>(most.cost - least.cost) / static_cast<double>(cost);
    if (result.default_cost > 0) ratio = static_cast<double>(cost) / static_cast<double>(result.default_cost);
    if (cost == result.default_cost) ratio = 1;
  }

  WideCount cost;
  WideCount off_node_bytes;
  WideCount busiest_node_bytes;
  std::optional<double> ratio;  // none if only the default costs nothing
  std::optional<double> communication;
  double spread = 0;
  double seconds = 0;
};

constexpr std::array figure_names{"cost",   "ratio",  "off_node_bytes", "busiest_node_bytes",
                                  "spread", "seconds"};

/// For programs; empty where there is no figure.
std::array<std::string, figure_names.size()> plain_figures(const HeuristicResult& result) {
  if (result.seeds.empty()) return {};
  const Summary summary(result);
  return {fmt::to_string(summary.cost),           summary.ratio ? fmt::format("{:.6f}", *summary.ratio) : "",
          fmt::to_string(summary.off_node_bytes), fmt::to_string(summary.busiest_node_bytes),
          fmt::format("{:.6f}", summary.spread),  fmt::format("{:.4f}", summary.seconds)};
}

void write_table(std::ostream& out, std::span<const HeuristicResult> results) {
  Table table{{"input", "heuristic", "cost", "of default", "off-node", "busiest node", "spread", "seconds",
               "communication"}};
  for (const HeuristicResult& result : results) {
    if (result.seeds.empty()) {
      table.push_back({result.input, result.heuristic, "failed"});
      continue;
    }
    const Summary summary(result);
    table.push_back({result.input, result.heuristic, with_separators(summary.cost),
                     summary.ratio ? fmt::format("{:.4f}", *summary.ratio) : "-",
                     byte_size(summary.off_node_bytes), byte_size(summary.busiest_node_bytes),
                     result.seeds.size() > 1 ? fmt::format("{:.2f}%", 100 * summary.spread) : "-",
                     fmt::format("{:.3f}", summary.seconds),
                     summary.communication ? duration_text(*summary.communication) : "-"});
  }
  write_aligned(out, table, 2);
}

void write_as_csv(std::ostream& out, std::span<const HeuristicResult> results) {
  Table table;
  const auto add = [&](std::string input, std::string heuristic, const auto& figures, std::string error) {
    table.push_back({std::move(input), std::move(heuristic)});
    table.back().insert(table.back().end(), figures.begin(), figures.end());
    table.back().push_back(std::move(error));
  };
  add("input", "heuristic", figure_names, "error");
  for (const HeuristicResult& result : results)
    add(result.input, result.heuristic, plain_figures(result), result.error);
  write_csv(out, table);
}

/// By hand, since JSON libraries round integers beyond 64 bits.
void write_json(std::ostream& out, std::span<const HeuristicResult> results) {
  std::vector<std::string> rows;
  for (const HeuristicResult& result : results) {
    std::string fields;
    const auto figures = plain_figures(result);
    for (std::size_t i = 0; i < figures.size(); ++i)
      fields += fmt::format(R"("{}":{},)", figure_names[i], figures[i].empty() ? "null" : figures[i]);
    const std::optional<double> communication =
        result.seeds.empty() ? std::nullopt : Summary(result).communication;
    fields += fmt::format(R"("communication_seconds":{},)",
                          communication ? fmt::to_string(*communication) : "null");
    std::vector<std::string> runs;
    for (const SeedResult& attempt : result.seeds)
      runs.push_back(fmt::format(R"({{"seed":{},"cost":{},"seconds":{:.4f}}})", attempt.seed, attempt.cost,
                                 attempt.seconds));
    rows.push_back(fmt::format(R"({{"input":{},"heuristic":{},{}"error":{},"runs":[{}]}})",
                               json_string(result.input), json_string(result.heuristic), fields,
                               result.error.empty() ? "null" : json_string(result.error),
                               fmt::join(runs, ",")));
  }
  fmt::print(out, "{{\"results\":[\n{}\n]}}\n", fmt::join(rows, ",\n"));
}

void write_as_page(std::ostream& out, std::span<const HeuristicResult> results) {
  std::ostringstream text;
  std::ostringstream json;
  write_table(text, results);
  write_json(json, results);
  write_page(
      out, {"compare", "Heuristics side by side", text.str(), nlohmann::ordered_json::parse(json.str()), {}});
}

}  // namespace

std::span<const ComparisonFormat> comparison_formats() {
  static constexpr std::array table{
      ComparisonFormat{"table", write_table}, ComparisonFormat{"csv", write_as_csv},
      ComparisonFormat{"json", write_json}, ComparisonFormat{"html", write_as_page}};
  return table;
}

}  // namespace rankfit
