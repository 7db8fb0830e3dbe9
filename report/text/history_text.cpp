#include "report/text/history_text.hpp"

#include <fmt/chrono.h>
#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <ctime>
#include <set>
#include <sstream>
#include <utility>

#include "core/text.hpp"
#include "report/text/support/metrics_text.hpp"
#include "report/text/support/table.hpp"

namespace rankfit {
namespace {

std::tm local_start_of(const LoggedRun& run) {
  const std::time_t start = start_of(run);
  std::tm local{};
  ::localtime_r(&start, &local);
  return local;
}

/// With three digits, since a test's runs take seconds.
std::string node_hours_text(double hours) {
  const int decimals =
      hours == 0 ? 0 : std::clamp(2 - static_cast<int>(std::floor(std::log10(std::abs(hours)))), 0, 6);
  return fmt::format("{:.{}f}", hours, decimals);
}

std::string run_time_text(double seconds) {
  if (seconds < 600) return fmt::format("{:.{}f} s", seconds, seconds < 10 ? 2 : seconds < 100 ? 1 : 0);
  return seconds < 7200 ? fmt::format("{:.1f} min", seconds / 60) : fmt::format("{:.2f} h", seconds / 3600);
}

std::string speedup_text(std::optional<double> speedup) {
  return speedup ? fmt::format("{:.2f}x", *speedup) : "";
}

void write_runs(std::ostream& out, const History& history, bool names_users) {
  Table table{{"start", "batch job", "program", "action", "nodes", "time", "predicted", "measured", "why"}};
  if (names_users) table[0].insert(table[0].begin() + 1, "user");
  for (const ListedRun& run : history.runs) {
    table.push_back({fmt::format("{:%Y-%m-%d %H:%M}", local_start_of(run)), run.batch_job, run.program,
                     std::string(name_of(run.action)), fmt::to_string(run.nodes), run_time_text(run.seconds),
                     speedup_text(run.predicted_speedup), speedup_text(run.measured_speedup()),
                     story_of(run)});
    if (names_users) table.back().insert(table.back().begin() + 1, run.user);
  }
  write_with_remarks(out, table, names_users ? 5 : 4);
  out << '\n';
}

void write_jobs(std::ostream& out, const History& history) {
  constexpr std::size_t most_rows = 25;
  out << "Jobs, by the node-hours that mapping is predicted to have saved in their runs as typed:\n";
  Table table{{"user", "program", "ranks", "runs", "node-hours", "to gain", "at most", "saved", "profile"}};
  for (const JobTotals& job : std::span(history.jobs).first(std::min(most_rows, history.jobs.size()))) {
    const std::optional<double> gain = job.node_hours_to_gain();
    table.push_back({job.user, job.program, fmt::to_string(job.ranks), fmt::to_string(job.runs),
                     node_hours_text(job.node_hours), gain ? node_hours_text(*gain) : "?",
                     job.is_mapped ? "" : node_hours_text(job.communication_node_hours),
                     node_hours_text(job.saved_node_hours), job.profile});
  }
  write_with_remarks(out, table, 2);
  out << '\n';
}

}  // namespace

std::string story_of(const ListedRun& run) {
  std::string story = run.reason;
  if (run.exit_status.value_or(0) != 0) story += fmt::format("; it exited with {}", *run.exit_status);
  if (!run.exit_status && !run.id.empty()) story += "; it was killed";
  if (!run.result.empty()) story += "; " + run.result;
  const std::string folder = " " + (Store(run.folder).folder() / "").string();
  for (std::size_t at = 0; (at = story.find(folder, at)) != std::string::npos; ++at)
    story.erase(at + 1, folder.size() - 1);
  return story;
}

std::string basis_of(const History& history) {
  const auto mapped = std::ranges::count(history.runs, Action::mapped, &LoggedRun::action);
  const auto compared =
      std::ranges::count_if(history.runs, [](const LoggedRun& run) { return run.typed_seconds.has_value(); });
  if (mapped == 0) return "no run was mapped";
  if (compared == 0) return "no mapped run has a run as typed to compare with, so none counts";
  const std::string rest = compared == mapped ? ""
                                              : fmt::format("; {} had no such run to compare with",
                                                            counted(mapped - compared, "mapped run"));
  return fmt::format(
      "the wall time of {}, with rankfit's own, against that of the same work as typed on equivalent nodes{}",
      counted(compared, "mapped run"), rest);
}

std::string history_text(const History& history) {
  if (history.runs.empty()) return "No runs yet. Put 'rankfit run --' before the launch line of a job.\n";
  std::set<std::string> folders;
  std::set<std::string> users;
  for (const ListedRun& run : history.runs) folders.insert(run.folder), users.insert(run.user);
  std::ostringstream out;
  write_runs(out, history, users.size() > 1);
  if (!history.jobs.empty() && (folders.size() > 1 || history.jobs.front().node_hours_to_gain() > 0.0))
    write_jobs(out, history);
  out << labelled("runs",
                  fmt::format("{} since {:%Y-%m-%d}, with {} node-hours, of which rankfit itself took {}",
                              history.runs.size(), local_start_of(history.runs.front()),
                              node_hours_text(history.used_node_hours()),
                              node_hours_text(history.own_node_hours())))
      << labelled("saved", node_hours_text(history.saved_node_hours()) + " node-hours")
      << labelled("basis", basis_of(history));
  return out.str();
}

}  // namespace rankfit
