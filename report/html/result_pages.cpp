#include "report/html/result_pages.hpp"

#include <nlohmann/json.hpp>

#include <sstream>

#include "emitters/line/shown_line.hpp"
#include "report/html/page.hpp"
#include "report/json/comparison_json.hpp"
#include "report/json/diff_json.hpp"
#include "report/json/history_json.hpp"
#include "report/json/json_output.hpp"
#include "report/json/trial_json.hpp"
#include "report/json/tune_json.hpp"
#include "report/text/comparison_text.hpp"
#include "report/text/diff_text.hpp"
#include "report/text/history_text.hpp"
#include "report/text/trial_text.hpp"
#include "report/text/tune_text.hpp"

namespace rankfit {

void write_diff_page(std::ostream& out, const DiffReport& report) {
  std::ostringstream text;
  write_diff_text(text, report);
  const auto& [first, second] = report.inputs;
  write_page(out, {"diff",
                   first + " and " + second,
                   text.str(),
                   diff_as_json(report),
                   {{"inputs", nlohmann::ordered_json::array({first, second})}, {"missing", report.gaps}}});
}

void write_history_page(std::ostream& out, const History& history) {
  write_page(out, {"history", "Runs, and the node-hours saved", history_text(history), history_json(history),
                   nlohmann::ordered_json::object()});
}

void write_comparison_page(std::ostream& out, std::span<const HeuristicResult> results) {
  std::ostringstream text;
  std::ostringstream json;
  write_comparison_table(text, results);
  write_comparison_json(json, results);
  write_page(
      out, {"compare", "Heuristics side by side", text.str(), nlohmann::ordered_json::parse(json.str()), {}});
}

void write_trial_page(std::ostream& out, const Trial& trial, bool has_timer, const Command& launch) {
  Page page{
      "trial",
      "Run times, measured",
      trial_text(trial, has_timer),
      trial_json(trial),
      {{"launch", shown_line(launch)}, {"has_timer", has_timer}, {"notes", notes_on_runs_left_out(trial)}}};
  for (std::size_t i = 0; i < trial.entries.size(); ++i) {
    const TrialEntry& entry = trial.entries[i];
    const std::optional<Speedup> mean = geometric_mean_of(trial.counted_times(i));
    page.details["placements"].push_back(
        {{"mean", mean ? nlohmann::ordered_json(mean->estimate) : nullptr},
         {"interval", mean ? or_null(mean->interval) : nullptr},
         {"result", &entry == trial.entries.data() ? "" : standing_text(entry)}});
  }
  write_page(out, page);
}

void write_tune_page(std::ostream& out, const Tuning& tuning) {
  write_page(out, {"tune",
                   "Ranks and threads, measured",
                   tune_text(tuning),
                   tune_json(tuning),
                   {{"has_timer", tuning.has_timer}}});
}

}  // namespace rankfit
