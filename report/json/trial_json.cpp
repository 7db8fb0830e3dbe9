#include "report/json/trial_json.hpp"

#include "report/json/json_output.hpp"
#include "report/text/trial_text.hpp"

namespace rankfit {

nlohmann::ordered_json trial_json(const Trial& trial) {
  const auto figures = [&](std::size_t i) {
    const std::optional<Speedup>& speedup = trial.entries[i].speedup;
    return nlohmann::ordered_json{{"speedup", speedup ? nlohmann::ordered_json(speedup->estimate) : nullptr},
                                  {"interval", speedup ? or_null(speedup->interval) : nullptr},
                                  {"significant", speedup && trial.entries[i].failures.empty() &&
                                                      (speedup->is_faster() || speedup->is_slower())},
                                  {"predicted_speedup", or_null(trial.entries[i].predicted_speedup)}};
  };
  nlohmann::ordered_json all = figures(trial.leader);
  all["winner"] = trial.outcome == Trial::Outcome::undecided
                      ? nlohmann::ordered_json()
                      : nlohmann::ordered_json(
                            trial.entries[trial.outcome == Trial::Outcome::winner ? trial.leader : 0].name);
  all["verdict"] = trial_conclusion(trial);
  all["confidence"] = trial_confidence;
  all["interrupted"] = trial.stopped_by != 0;
  for (std::size_t i = 0; i < trial.entries.size(); ++i) {
    const TrialEntry& entry = trial.entries[i];
    nlohmann::ordered_json one{{"name", entry.name},
                               {"seconds", nlohmann::ordered_json::array()},
                               {"left_out", rounds_left_out(trial, i)},
                               {"failures", entry.failures}};
    for (const std::optional<double>& time : entry.times) one["seconds"].push_back(or_null(time));
    if (i > 0) one.update(figures(i));
    all["placements"].push_back(std::move(one));
  }
  return all;
}

}  // namespace rankfit
