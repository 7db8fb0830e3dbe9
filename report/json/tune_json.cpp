#include "report/json/tune_json.hpp"

#include "emitters/line/shown_line.hpp"
#include "report/json/json_output.hpp"
#include "report/json/trial_json.hpp"
#include "report/text/tune_text.hpp"

namespace rankfit {
namespace {

nlohmann::ordered_json tune_entry_json(const Tuning& tuning, std::size_t index) {
  using Json = nlohmann::ordered_json;
  const LayoutSearch& search = tuning.search;
  const TuneEntry& entry = search.entries[index];
  const bool has_time = entry.has_time();
  const std::optional<Speedup> speedup = has_time ? Standings(search.entries).speedup(index) : std::nullopt;
  Json one{{"name", layout_name(search, index)},
           {"nodes", entry.layout.nodes},
           {"ranks", ranks_of(tuning, index)},
           {"ranks_per_node", entry.layout.ranks_per_node},
           {"threads", entry.layout.threads},
           {"hardware_threads", index > 0 && search.space.uses_hardware_threads(entry.layout)},
           {"spread", entry.layout.is_spread},
           {"launch", nullptr},
           {"cpus", Json::array()},
           {"seconds", entry.seconds},
           {"mean_seconds", has_time ? Json(entry.mean_seconds()) : nullptr},
           {"node_hours", has_time ? Json(node_hours_of(entry)) : nullptr},
           {"ended_after", or_null(entry.ended_after)},
           {"speedup", speedup ? Json(speedup->estimate) : nullptr},
           {"interval", speedup ? or_null(speedup->interval) : nullptr},
           {"result", standing_text(tuning, index)}};
  if (index >= tuning.launches.size()) return one;
  const LayoutLaunch& launch = tuning.launches[index];
  one["launch"] = shown_line(launch.command);
  for (const Process& process : launch.processes) {
    if (process.host == launch.processes.front().host) one["cpus"].push_back(process.cpus);
  }
  return one;
}

}  // namespace

nlohmann::ordered_json tune_json(const Tuning& tuning) {
  using Json = nlohmann::ordered_json;
  const Standings standings(tuning.search.entries);
  const std::optional<std::size_t> best = standings.choice();
  const std::optional<Speedup> speedup = best ? standings.speedup(*best) : std::nullopt;
  Json all{{"speedup", speedup ? Json(speedup->estimate) : nullptr},
           {"interval", speedup ? or_null(speedup->interval) : nullptr},
           {"significant", speedup && speedup->is_faster()},
           {"confidence", trial_confidence},
           {"verdict", tune_conclusion(tuning)},
           {"best", best ? tune_entry_json(tuning, *best) : nullptr},
           {"script", best ? Json(script_line(tuning, *best)) : nullptr},
           {"order", order_text(tuning)},
           {"order_trial", tuning.order ? trial_json(*tuning.order) : nullptr},
           {"interrupted", tuning.search.stopped_by != 0},
           {"notes", tune_notes(tuning)}};
  for (std::size_t i = 0; i < tuning.search.entries.size(); ++i)
    all["layouts"].push_back(tune_entry_json(tuning, i));
  return all;
}

}  // namespace rankfit
