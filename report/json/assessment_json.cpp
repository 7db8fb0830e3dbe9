#include "report/json/assessment_json.hpp"

#include <fmt/ostream.h>
#include <fmt/ranges.h>
#include <nlohmann/json.hpp>

#include <cmath>

#include "planner/store/stored_json.hpp"

namespace rankfit {
namespace {

std::string swaps_as_json(const SwapCheck& swaps) {
  if (!swaps.best)
    return fmt::format(R"("locally_optimal":{},"best_swap":null)", swaps.is_done ? "true" : "null");
  return fmt::format(R"("locally_optimal":false,"best_swap":{{"ranks":[{},{}],"gain":{}}})",
                     swaps.best->first.value, swaps.best->second.value, swaps.best->gain);
}

/// Members of an object, which are null without a prediction.
std::string prediction_as_json(const std::optional<Prediction>& prediction) {
  nlohmann::ordered_json json;
  for (const char* key : {"communication_seconds", "default_communication_seconds", "predicted_speedup",
                          "predicted_change", "ceiling", "bottleneck"})
    json[key] = nullptr;
  if (prediction) {
    const PredictedChange& change = prediction->change;
    json["communication_seconds"] = prediction->after.communication();
    json["default_communication_seconds"] = prediction->before.communication();
    if (const std::optional<double> speedup = change.speedup()) json["predicted_speedup"] = *speedup;
    json["predicted_change"] = {change.best, change.worst};
    if (prediction->run.has_ceiling()) json["ceiling"] = change.ceiling;
    if (prediction->after.link_seconds > 0)
      json["bottleneck"] = {
          {"link", prediction->bottlenecks.back().name},
          {"bytes", std::round(prediction->after.link_bytes[prediction->after.busiest_link])}};
  }
  const std::string text = json.dump(-1, ' ', false, nlohmann::json::error_handler_t::replace);
  return text.substr(1, text.size() - 2);
}

}  // namespace

/// By hand, since JSON libraries round integers beyond 64 bits.
void write_assessment_json(std::ostream& out, const JobLayout& layout, const Assessment& assessment) {
  const Metrics& metrics = assessment.metrics;
  std::vector<std::string> levels;
  for (const Level& level : layout.machine.levels_of_one_distance())
    levels.push_back(fmt::format(R"({{"name":"{}","distance":{},"bytes":{}}})", level.name, level.distance,
                                 metrics.bytes_by_level[levels.size()]));
  fmt::print(
      out,
      R"({{"ranks":{},"slots":{},"cost":{},"default_cost":{},"bytes":{},"off_node_bytes":{},"default_off_node_bytes":{},)"
      R"("hosts_used":{},"most_ranks_on_a_host":{},"levels":[{}],"lower_bound":{},{},{}}})"
      "\n",
      layout.job.ranks, layout.machine.slots(), metrics.cost, assessment.baseline.cost, metrics.bytes,
      metrics.off_node_bytes, assessment.baseline.off_node_bytes, metrics.hosts_used,
      metrics.most_ranks_on_a_host, fmt::join(levels, ","), assessment.lower_bound,
      swaps_as_json(assessment.swaps), prediction_as_json(assessment.prediction));
}

}  // namespace rankfit
