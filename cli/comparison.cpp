#include "cli/comparison.hpp"

#include <fmt/ostream.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <array>
#include <ostream>
#include <sstream>

#include "cli/figures_text.hpp"
#include "cli/table.hpp"
#include "report/html/page.hpp"
#include "topology/speeds.hpp"

namespace rankfit {
namespace {

/// Means over the seeds.
struct Summary {
  explicit Summary(const Contender& contender) {
    const std::vector<Attempt>& attempts = contender.attempts;
    const auto mean = [&](WideCount Attempt::*figure) {
      WideCount sum = 0;
      for (const Attempt& attempt : attempts) sum += attempt.*figure;
      return (sum + attempts.size() / 2) / attempts.size();
    };
    cost = mean(&Attempt::cost);
    off_node_bytes = mean(&Attempt::off_node_bytes);
    busiest_node_bytes = mean(&Attempt::busiest_node_bytes);
    for (const Attempt& attempt : attempts) seconds += attempt.seconds / static_cast<double>(attempts.size());
    for (const Attempt& attempt : attempts) {
      if (attempt.communication_seconds)
        communication =
            communication.value_or(0) + *attempt.communication_seconds / static_cast<double>(attempts.size());
    }
    const auto [least, most] = std::ranges::minmax(attempts, {}, &Attempt::cost);
    if (cost > 0) spread = static_cast<double>(most.cost - least.cost) / static_cast<double>(cost);
    if (contender.default_cost > 0)
      ratio = static_cast<double>(cost) / static_cast<double>(contender.default_cost);
    if (cost == contender.default_cost) ratio = 1;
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
std::array<std::string, figure_names.size()> plain_figures(const Contender& contender) {
  if (contender.attempts.empty()) return {};
  const Summary summary(contender);
  return {fmt::to_string(summary.cost),           summary.ratio ? fmt::format("{:.6f}", *summary.ratio) : "",
          fmt::to_string(summary.off_node_bytes), fmt::to_string(summary.busiest_node_bytes),
          fmt::format("{:.6f}", summary.spread),  fmt::format("{:.4f}", summary.seconds)};
}

void write_table(std::ostream& out, std::span<const Contender> contenders) {
  Table table{{"input", "heuristic", "cost", "of default", "off-node", "busiest node", "spread", "seconds",
               "communication"}};
  for (const Contender& contender : contenders) {
    if (contender.attempts.empty()) {
      table.push_back({contender.input, contender.heuristic, "failed"});
      continue;
    }
    const Summary summary(contender);
    table.push_back({contender.input, contender.heuristic, with_separators(summary.cost),
                     summary.ratio ? fmt::format("{:.4f}", *summary.ratio) : "-",
                     byte_size(summary.off_node_bytes), byte_size(summary.busiest_node_bytes),
                     contender.attempts.size() > 1 ? fmt::format("{:.2f}%", 100 * summary.spread) : "-",
                     fmt::format("{:.3f}", summary.seconds),
                     summary.communication ? duration_text(*summary.communication) : "-"});
  }
  write_aligned(out, table, 2);
}

void write_as_csv(std::ostream& out, std::span<const Contender> contenders) {
  Table table;
  const auto add = [&](std::string input, std::string heuristic, const auto& figures, std::string error) {
    table.push_back({std::move(input), std::move(heuristic)});
    table.back().insert(table.back().end(), figures.begin(), figures.end());
    table.back().push_back(std::move(error));
  };
  add("input", "heuristic", figure_names, "error");
  for (const Contender& contender : contenders)
    add(contender.input, contender.heuristic, plain_figures(contender), contender.error);
  write_csv(out, table);
}

/// By hand, since JSON libraries round integers beyond 64 bits.
void write_json(std::ostream& out, std::span<const Contender> contenders) {
  std::vector<std::string> results;
  for (const Contender& contender : contenders) {
    std::string fields;
    const auto figures = plain_figures(contender);
    for (std::size_t i = 0; i < figures.size(); ++i)
      fields += fmt::format(R"("{}":{},)", figure_names[i], figures[i].empty() ? "null" : figures[i]);
    const std::optional<double> communication =
        contender.attempts.empty() ? std::nullopt : Summary(contender).communication;
    fields += fmt::format(R"("communication_seconds":{},)",
                          communication ? fmt::to_string(*communication) : "null");
    std::vector<std::string> runs;
    for (const Attempt& attempt : contender.attempts)
      runs.push_back(fmt::format(R"({{"seed":{},"cost":{},"seconds":{:.4f}}})", attempt.seed, attempt.cost,
                                 attempt.seconds));
    results.push_back(fmt::format(R"({{"input":{},"heuristic":{},{}"error":{},"runs":[{}]}})",
                                  json_string(contender.input), json_string(contender.heuristic), fields,
                                  contender.error.empty() ? "null" : json_string(contender.error),
                                  fmt::join(runs, ",")));
  }
  fmt::print(out, "{{\"results\":[\n{}\n]}}\n", fmt::join(results, ",\n"));
}

void write_as_page(std::ostream& out, std::span<const Contender> contenders) {
  std::ostringstream text;
  std::ostringstream json;
  write_table(text, contenders);
  write_json(json, contenders);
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
