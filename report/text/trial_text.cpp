#include "report/text/trial_text.hpp"

#include <fmt/format.h>

#include <cmath>
#include <sstream>

#include "core/parameter.hpp"
#include "report/text/support/metrics_text.hpp"
#include "report/text/support/table.hpp"
#include "topology/speeds.hpp"

namespace rankfit {
namespace {

std::string left_out_note(const Trial& trial, std::size_t entry, std::size_t round) {
  const Times& usual = trial.entries.front().times;
  const Times& other = trial.entries[entry == 0 ? trial.leader : entry].times;
  const bool has_both = round < std::min(usual.size(), other.size()) && usual[round] && other[round];
  return fmt::format("run {} of '{}', with {}, is left out: {}", round + 1, trial.entries[entry].name,
                     duration_text(*trial.entries[entry].times[round], 4),
                     !has_both    ? "the run to compare it with has no time"
                     : entry == 0 ? "it was the very first, and much slower than the later ones"
                                  : "the default's run in that round is");
}

}  // namespace

std::vector<std::size_t> rounds_left_out(const Trial& trial, std::size_t entry) {
  const Times counted = trial.counted_times(entry);
  std::vector<std::size_t> rounds;
  for (std::size_t round = 0; round < counted.size(); ++round) {
    if (trial.entries[entry].times[round] && !counted[round]) rounds.push_back(round);
  }
  return rounds;
}

std::vector<std::string> notes_on_runs_left_out(const Trial& trial) {
  std::vector<std::string> notes;
  for (std::size_t entry = 0; entry < trial.entries.size(); ++entry) {
    for (const std::size_t round : rounds_left_out(trial, entry))
      notes.push_back(left_out_note(trial, entry, round));
  }
  return notes;
}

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
  if (const TrialEntry& usual = trial.entries.front();
      !usual.failures.empty() && usual.failures.size() == usual.times.size())
    return "none: the command fails as typed";
  if (!leader.speedup) return "none: no round has a time for both the default and a placement";
  if (has_failed) return "none: runs have failed, with a placement and without";
  return leader.speedup->interval ? "no significant difference; more runs would narrow the interval"
                                  : "none: one run of each gives no interval";
}

std::string trial_text(const Trial& trial, bool has_timer) {
  Table table{{"placement", "result", "runs", "failed", has_timer ? "mean time" : "mean wall time",
               "speed-up", fmt::format("{:.0f}% interval", 100 * trial_confidence), "predicted"}};
  for (std::size_t i = 0; i < trial.entries.size(); ++i) {
    const TrialEntry& entry = trial.entries[i];
    const std::optional<Speedup> mean = geometric_mean_of(trial.counted_times(i));
    table.push_back({entry.name, i == 0 ? "" : std::string(standing_text(entry)),
                     fmt::to_string(entry.times.size()), fmt::to_string(entry.failures.size()),
                     mean ? duration_text(mean->estimate, 4) : "-"});
    if (i == 0) continue;
    table.back().insert(table.back().end(), {entry.speedup ? factor_text(entry.speedup->estimate) : "-",
                                             entry.speedup ? interval_text(*entry.speedup) : "-",
                                             factor_text(entry.predicted_speedup)});
  }
  std::ostringstream out;
  write_aligned(out, table, 2);
  for (const std::string& note : notes_on_runs_left_out(trial)) out << labelled("note", note);
  if (trial.stopped_by != 0) out << labelled("note", "interrupted; these are the runs that had ended");
  if (trial.ran_out_of_time)
    out << labelled("note", fmt::format("the time of {} allows no more runs", Parameter::minutes));
  return out.str() + labelled("verdict", trial_conclusion(trial));
}

}  // namespace rankfit
