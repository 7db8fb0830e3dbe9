#include "report/text/tune_text.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <numeric>
#include <sstream>

#include "core/text.hpp"
#include "emitters/line/shown_line.hpp"
#include "report/text/support/metrics_text.hpp"
#include "report/text/support/table.hpp"
#include "report/text/trial_text.hpp"
#include "topology/speeds.hpp"

namespace rankfit {

double node_hours_of(const TuneEntry& entry) { return entry.layout.nodes * entry.mean_seconds() / 3600; }

std::string standing_text(const Tuning& tuning, std::size_t entry) {
  const TuneEntry& one = tuning.search.entries[entry];
  const Standings standings(tuning.search.entries);
  if (!one.failure.empty()) return "failed: " + one.failure;
  if (!one.skip_reason.empty()) return "not timed: " + one.skip_reason;
  if (one.ended_after)
    return one.seconds.empty() ? "ended after " + duration_text(*one.ended_after) + ", as it had lost"
                               : "a repeat was ended, as it had lost";
  if (standings.choice() == entry) return "chosen";
  return standings.is_tied(entry) ? "about as fast as the chosen" : "behind the chosen";
}

std::string tune_conclusion(const Tuning& tuning) {
  const LayoutSearch& search = tuning.search;
  const Standings standings(search.entries);
  const std::optional<std::size_t> best = standings.choice();
  if (!best)
    return search.ran_out_of_time ? "none: no run has ended in time; give a shorter input"
                                  : "none: no run has succeeded";
  if (*best == 0) {
    const bool has_rival =
        std::any_of(search.entries.begin() + 1, search.entries.end(),
                    [](const TuneEntry& one) { return one.is_contender() || one.ended_after; });
    if (!tuning.order_profile.empty())
      return "keep the layout as typed, and change the order of the ranks: " + order_text(tuning);
    return has_rival ? "keep the job as typed: no layout is shown to be faster"
                     : "none: no other layout has a time to compare with";
  }
  const RankLayout& layout = search.entries[*best].layout;
  const std::string described = fmt::format(
      "{} of {} on {}{}", counted(layout.ranks_per_node, "rank"), counted(layout.threads, "thread"),
      layout.nodes > 1 ? "each of " : "", counted(layout.nodes, "node"));
  const std::optional<Speedup> speedup = standings.speedup(*best);
  if (!speedup) return fmt::format("use {}; the job as typed has no time to compare with", described);
  if (speedup->is_faster())
    return fmt::format("use {}: that is {} as fast as typed ({})", described, factor_text(speedup->estimate),
                       interval_text(*speedup));
  return fmt::format(
      "no significant difference: {} seemed {} as fast as typed{}", described, factor_text(speedup->estimate),
      speedup->interval ? fmt::format(" ({}); more runs would narrow the interval", interval_text(*speedup))
                        : ", by one run of each");
}

std::string order_text(const Tuning& tuning) {
  if (!tuning.order) return tuning.order_remark;
  if (tuning.order->outcome != Trial::Outcome::winner) return trial_conclusion(*tuning.order);
  const Speedup& speedup = tuning.order->entries[tuning.order->leader].speedup.value();
  return fmt::format("mapped, the job is {} as fast as in the default order ({})",
                     factor_text(speedup.estimate), interval_text(speedup));
}

std::string script_line(const Tuning& tuning, std::size_t entry) {
  const std::string prefix =
      tuning.order_profile.empty() ? "" : fmt::format("rankfit run {} -- ", shell_word(tuning.order_profile));
  return prefix + shown_line(tuning.launches[entry].command);
}

std::vector<std::string> tune_notes(const Tuning& tuning) {
  const LayoutSearch& search = tuning.search;
  std::vector<std::string> notes = tuning.notes;
  if (search.stopped_by != 0) notes.emplace_back("interrupted; these are the runs that had ended");
  if (search.ran_out_of_time)
    notes.push_back(fmt::format("the time of {} did not allow all runs", Parameter::minutes));
  if (std::ranges::any_of(search.entries, [](const TuneEntry& one) { return !one.failure.empty(); }))
    notes.push_back(fmt::format("{} keeps the whole output of the runs that fail", Parameter::logs));
  if (!search.space.has_threads) notes.emplace_back("the program shows no threads, and so was given none");
  const std::optional<std::size_t> best = Standings(search.entries).choice();
  if (!best) return notes;
  if (search.entries[*best].layout.ranks() != search.entries.front().layout.ranks())
    notes.emplace_back("another number of ranks can change a program's results, so check them");
  if (std::string note = note_on_variables(tuning.launches[*best].command); !note.empty())
    notes.push_back(std::move(note));
  return notes;
}

std::string tune_text(const Tuning& tuning) {
  const LayoutSearch& search = tuning.search;
  const Standings standings(search.entries);
  const bool has_sizes = search.space.fewest_nodes < search.space.nodes;
  Table table{
      {"layout", "nodes", "ranks", "threads", "runs", tuning.has_timer ? "time" : "wall time", "speed-up"}};
  if (has_sizes) table.back().emplace_back("node-hours");
  table.back().emplace_back("result");
  std::vector<std::size_t> order(search.entries.size());
  std::iota(order.begin(), order.end(), 0);
  std::stable_sort(order.begin() + 1, order.end(), [&](std::size_t a, std::size_t b) {
    const auto time = [&](std::size_t i) {
      return search.entries[i].is_contender() ? search.entries[i].mean_seconds() : HUGE_VAL;
    };
    return time(a) < time(b);
  });
  for (const std::size_t i : order) {
    const TuneEntry& entry = search.entries[i];
    const bool has_time = entry.has_time();
    const std::optional<Speedup> speedup = i > 0 && has_time ? standings.speedup(i) : std::nullopt;
    table.push_back({layout_name(search, i), fmt::to_string(entry.layout.nodes),
                     fmt::to_string(ranks_of(tuning, i)), fmt::to_string(entry.layout.threads),
                     fmt::to_string(entry.seconds.size()),
                     has_time ? duration_text(entry.mean_seconds(), 4) : "-",
                     speedup ? factor_text(speedup->estimate) : "-"});
    if (has_sizes) table.back().push_back(has_time ? fmt::format("{:.3g}", node_hours_of(entry)) : "-");
    table.back().push_back(standing_text(tuning, i));
  }
  std::ostringstream out;
  write_with_remarks(out, table, 1);
  for (const std::string& note : tune_notes(tuning)) out << labelled("note", note);
  out << labelled("verdict", tune_conclusion(tuning));
  if (const std::string text = order_text(tuning); !text.empty()) out << labelled("order", text);
  if (const std::optional<std::size_t> best = standings.choice())
    out << labelled("launch", script_line(tuning, *best));
  return out.str();
}

}  // namespace rankfit
