#include "report/json/history_json.hpp"

#include <fmt/chrono.h>
#include <fmt/format.h>

#include "report/json/json_output.hpp"
#include "report/text/history_text.hpp"

namespace rankfit {

nlohmann::ordered_json history_json(const History& history) {
  using Json = nlohmann::ordered_json;
  Json runs = Json::array();
  for (const ListedRun& run : history.runs) {
    runs.push_back({{"date", fmt::format("{:%Y-%m-%dT%H:%M:%SZ}", fmt::gmtime(start_of(run)))},
                    {"folder", run.folder},
                    {"user", run.user},
                    {"job_id", run.batch_job.empty() ? Json() : Json(run.batch_job)},
                    {"program", run.program},
                    {"ranks", run.ranks},
                    {"nodes", run.nodes},
                    {"action", name_of(run.action)},
                    {"reason", story_of(run)},
                    {"exit_status", or_null(run.exit_status)},
                    {"seconds", run.seconds},
                    {"own_seconds", run.own_seconds},
                    {"predicted_speedup", or_null(run.predicted_speedup)},
                    {"measured_speedup", or_null(run.measured_speedup())},
                    {"typed_seconds", or_null(run.typed_seconds)},
                    {"typed_runs", run.typed_runs},
                    {"saved_node_hours", run.saved_node_hours()}});
  }
  Json jobs = Json::array();
  for (const JobTotals& job : history.jobs) {
    jobs.push_back({{"folder", job.folder},
                    {"user", job.user},
                    {"program", job.program},
                    {"profile", job.profile},
                    {"ranks", job.ranks},
                    {"runs", job.runs},
                    {"node_hours", job.node_hours},
                    {"saved_node_hours", job.saved_node_hours},
                    {"node_hours_to_gain", or_null(job.node_hours_to_gain())},
                    {"communication_node_hours", job.communication_node_hours},
                    {"reason", job.reason}});
  }
  return {{"saved_node_hours", history.saved_node_hours()},
          {"basis", basis_of(history)},
          {"node_hours", history.used_node_hours()},
          {"own_node_hours", history.own_node_hours()},
          {"runs", std::move(runs)},
          {"jobs", std::move(jobs)}};
}

}  // namespace rankfit
