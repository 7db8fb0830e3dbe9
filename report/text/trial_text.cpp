#include "report/text/trial_text.hpp"

#include <fmt/format.h>

#include <cmath>
#include <sstream>

#include "core/parameter.hpp"
#include "core/statistics/median.hpp"
#include "report/text/support/metrics_text.hpp"
#include "report/text/support/table.hpp"
#include "topology/speeds.hpp"

namespace rankfit {
namespace {

std::vector<double> successes_of(const TrialEntry& entry) {
  std::vector<double> seconds;
  for (const std::optional<double>& time : entry.times) {
    if (time) seconds.push_back(*time);
  }
  return seconds;
}

}  // namespace

std::string factor_text(std::optional<double> factor) {
  return factor ? fmt::format("{:.{}f}x", *factor, std::abs(*factor - 1) < 0.1 ? 3 : 2) : "-";
}

std::string interval_text(const Speedup& speedup) {
  return speedup.interval
             ? factor_text(speedup.interval->first) + " to " + factor_text(speedup.interval->second)
             : "-";
}

std::string_view standing_text(const TrialEntry& entry) {
  if (!entry.failures.empty()) return "failed";
  if (!entry.speedup || !entry.speedup->interval) return "too few runs";
  return entry.speedup->is_faster()   ? "faster"
         : entry.speedup->is_slower() ? "slower"
                                      : "no significant difference";
}

std::string trial_conclusion(const Trial& trial) {
  const TrialEntry& leader = trial.entries[trial.leader];
  if (trial.outcome == Trial::Outcome::winner) {
    return fmt::format("use '{}': it is {} as fast as the default ({})", leader.name,
                       factor_text(leader.speedup->estimate), interval_text(*leader.speedup));
  }
  const bool has_failed = !leader.failures.empty();
  if (trial.outcome == Trial::Outcome::keep_default) {
    return has_failed ? "keep the default: the job has failed with a placement"
           : leader.speedup->is_slower()
               ? "keep the default: it is faster"
               : "keep the default: no significant difference, and no room for one that matters";
  }
  if (const TrialEntry& usual = trial.entries.front(); !usual.failures.empty() && successes_of(usual).empty())
    return "none: the command fails as typed";
  if (!leader.speedup) return "none: no round has a time for both the default and a placement";
  if (has_failed) return "none: runs have failed, with a placement and without";
  return leader.speedup->interval ? "no significant difference; more runs would narrow the interval"
                                  : "none: one run of each gives no interval";
}

std::string trial_text(const Trial& trial, bool has_timer) {
  Table table{{"placement", "result", "runs", "failed", has_timer ? "median time" : "median wall time",
               "speed-up", fmt::format("{:.0f}% interval", 100 * trial_confidence), "predicted"}};
  for (std::size_t i = 0; i < trial.entries.size(); ++i) {
    const TrialEntry& entry = trial.entries[i];
    const std::vector<double> seconds = successes_of(entry);
    table.push_back({entry.name, i == 0 ? "" : std::string(standing_text(entry)),
                     fmt::to_string(entry.times.size()), fmt::to_string(entry.failures.size()),
                     seconds.empty() ? "-" : duration_text(median_of(seconds), 4)});
    if (i == 0) continue;
    table.back().insert(table.back().end(), {entry.speedup ? factor_text(entry.speedup->estimate) : "-",
                                             entry.speedup ? interval_text(*entry.speedup) : "-",
                                             factor_text(entry.predicted_speedup)});
  }
  std::ostringstream out;
  write_aligned(out, table, 2);
  if (trial.stopped_by != 0) out << labelled("note", "interrupted; these are the runs that had ended");
  if (trial.ran_out_of_time)
    out << labelled("note", fmt::format("the time of {} allows no more runs", Parameter::minutes));
  return out.str() + labelled("verdict", trial_conclusion(trial));
}

}  // namespace rankfit
