#include "report/text/report_text.hpp"

#include <fmt/format.h>
#include <fmt/ostream.h>

#include <algorithm>
#include <set>
#include <sstream>

#include "analysis/lock_groups.hpp"
#include "analysis/region_groups.hpp"
#include "analysis/traffic_picture.hpp"
#include "core/io/quantities.hpp"
#include "core/parameter.hpp"
#include "core/text.hpp"
#include "report/report.hpp"
#include "report/text/gpu_text.hpp"
#include "report/text/stacks_text.hpp"
#include "report/text/support/code_tables.hpp"
#include "report/text/support/heat_map.hpp"
#include "report/text/support/metrics_text.hpp"
#include "report/text/support/prediction_text.hpp"
#include "report/text/support/table.hpp"

namespace rankfit {
namespace {

std::string ceiling_text(const Prediction& prediction) {
  if (!prediction.run.has_ceiling()) return "";
  return fmt::format("; {:.0f}% if communication were free", 100 * prediction.change.ceiling);
}

std::string efficiency_text(const Efficiency& efficiency) {
  const auto whole = [](double share) { return fmt::format("{:.0f}%", 100 * share); };
  const std::string rest =
      efficiency.transfer && efficiency.serialisation
          ? fmt::format("serialisation {} × transfer {}", whole(*efficiency.serialisation),
                        whole(*efficiency.transfer))
          : "communication " +
                whole(efficiency.load_balance > 0 ? efficiency.parallel / efficiency.load_balance : 0);
  return fmt::format("{} = load balance {} × {}", whole(efficiency.parallel), whole(efficiency.load_balance),
                     rest);
}

void write_overview(std::ostream& out, const Report& report, const std::optional<GpuSummary>& gpus) {
  const RunData& run = report.run;
  std::set<std::string> hosts;
  for (const RankLoad& load : run.profile.loads) hosts.insert(load.host);
  const bool has_mpi = !run.profile.mpi_library.empty();
  fmt::print(out, "{}: {}\n", printable(report.name()),
             report.is_of_a_matrix()
                 ? (run.efficiency ? "a trace of " : "a matrix of ") + counted(run.ranks(), "rank")
                 : fmt::format("{}, {}",
                               has_mpi || run.ranks() > 1
                                   ? counted(run.ranks(), "rank") + " on " + counted(hosts.size(), "host")
                                   : "a process without MPI",
                               duration_text(run.seconds())));
  if (const std::optional<double> share = mpi_share(run.profile.times());
      share && (has_mpi || report.is_of_a_matrix()))
    out << labelled("time in MPI", share_text(*share));
  if (gpus) out << labelled("GPUs", gpu_use_text(*gpus));
  if (run.efficiency) out << labelled("efficiency", efficiency_text(*run.efficiency));
  if (report.what_ifs) {
    out << labelled("what if", fmt::format("run time {} on a network twice as fast, {} with perfect balance",
                                           percent(report.what_ifs->network_twice_as_fast),
                                           percent(report.what_ifs->perfect_balance)));
  }
  if (!report.placement.empty()) out << labelled("placement", report.placement);
  if (report.mapped && report.mapped->plan.verdict.use_it) {
    if (const std::optional<Prediction>& prediction = report.mapped->plan.prediction)
      out << labelled("predicted", likely_change_text(*prediction) + ceiling_text(*prediction));
    out << labelled(report.mapped->trial_command.empty() ? "write it with" : "launch with",
                    printable(report.mapped->command));
  }
  if (run.sample_count > 0) {
    out << labelled("samples",
                    fmt::format("{} of {}, {} with their whole call path", with_separators(run.sample_count),
                                run.sampled_event.empty() ? "wall time" : printable(run.sampled_event),
                                share_text(run.complete_share())));
  }
  for (const std::string& note : report.notes) out << labelled("note", note);
}

void write_mpi_functions(std::ostream& out, const RunData& run, std::size_t most_rows) {
  Table table{{"MPI functions", "calls", "mean rank", "of the run"}};
  for (const auto& [name, count] : run.calls_by_time()) {
    const double seconds = count.seconds / run.recorded_ranks();
    table.push_back({name, with_separators(count.calls), duration_text(seconds),
                     run.seconds() > 0 ? share_text(seconds / run.seconds()) : ""});
  }
  write_start_of(out, table, 1, most_rows);
}

/// The heat map, and beside it the pattern and the MPI functions.
void write_traffic(std::ostream& out, const Report& report, ReportStyle style) {
  const RunData& run = report.run;
  const std::size_t functions = style.is_full ? 12 : 4;
  const HeatMap map = heat_map_of(run.profile.traffic, style.has_colour);
  if (map.lines.empty()) return write_mpi_functions(out, run, functions);
  std::stringstream beside;
  fmt::print(beside, "{}: {}\n{} in a cell; senders down, receivers across\n",
             byte_size(static_cast<WideCount>(total_of(run.profile.traffic).bytes)), report.pattern,
             map.scale);
  write_mpi_functions(beside, run, functions);
  out << '\n';
  std::string text;
  for (std::size_t i = 0; std::getline(beside, text) || i < map.lines.size(); ++i, text.clear()) {
    out << (i < map.lines.size() ? map.lines[i] : std::string(text.empty() ? 0 : map.width, ' '))
        << (text.empty() ? "" : "  ") << text << '\n';
  }
}

void write_regions(std::ostream& out, const RunData& run, std::size_t most_rows) {
  Table openmp{{"OpenMP", "", "runs", "time", "threads", "wait", "imbalance", "moved"}};
  Table openacc{{"OpenACC", "", "runs", "time", "moved"}};
  for (const RegionGroup& region : group_regions(run)) {
    std::vector<std::string> row{region.kind, place_of(run.tree, region.node), with_separators(region.count),
                                 region.seconds > 0 ? duration_text(region.seconds) : ""};
    if (region.kind == "parallel")
      row.insert(row.end(), {fmt::format("{:.3g}", region.threads), duration_text(region.wait),
                             duration_text(region.imbalance)});
    Table& table = region.interface == "openmp" ? openmp : openacc;
    row.resize(table.front().size());
    if (region.bytes > 0) row.back() = byte_size(region.bytes);
    table.push_back(row);
  }
  for (Table* table : {&openmp, &openacc}) {
    if (std::all_of(table->begin() + 1, table->end(), [](const auto& row) { return row.back().empty(); }))
      table->front().back() = "";
    write_start_of(out, *table, 2, most_rows);
  }
}

void write_locks(std::ostream& out, const RunData& run, std::size_t most_rows) {
  Table table{{"Locks", "held at", "waited for at", "pattern", "taken", "contended", "wait", "hold"}};
  for (const LockGroup& group : group_locks(run)) {
    table.push_back({group.kind, place_of(run.tree, group.holder),
                     group.contended > 0 ? place_of(run.tree, group.waiter) : "",
                     std::string(group.pattern != nullptr ? group.pattern->name : ""),
                     with_separators(group.acquisitions), with_separators(group.contended),
                     duration_text(group.wait), duration_text(group.hold)});
  }
  write_start_of(out, table, 4, most_rows);
}

void write_advice(std::ostream& out, const Report& report, bool is_full) {
  constexpr std::size_t most_on_a_screen = 4;
  if (report.advice.empty()) return void(out << "\nNo advice: " << why_no_advice(report) << "\n");
  const std::size_t count = report.advice.size();
  const std::size_t shown = is_full ? count : std::min(most_on_a_screen, count);
  out << "\nAdvice"
      << (is_full || count == 1 ? "" : fmt::format(" ({} explains all {})", Parameter::full, count)) << "\n";
  for (std::size_t i = 0; i < shown; ++i) {
    const Advice& advice = report.advice[i];
    const std::string place =
        advice.place && !advice.place->location().empty() ? advice.place->location() + ": " : "";
    fmt::print(out, "{:2}. {}{}{}\n", i + 1, printable(place), printable(advice.finding),
               advice.kind == "hang" || advice.seconds == 0
                   ? ""
                   : fmt::format("; at most {} ({}) to gain", duration_text(advice.seconds),
                                 share_text(advice.share)));
    if (is_full || i == 0)
      fmt::print(out, "    evidence: {}\n    remedy:   {}\n",
                 printable(head_of(advice.evidence, is_full ? SIZE_MAX : 200)), printable(advice.remedy));
  }
}

}  // namespace

std::string why_no_advice(const Report& report) {
  const RunData& run = report.run;
  if (report.is_of_a_matrix())
    return report.run.efficiency ? "that needs a profile from 'rankfit profile'." : "a matrix has no times.";
  if (run.seconds() == 0) return "the whole run was skipped or switched off.";
  if (!run.profile.complete)
    return fmt::format("the job did not finish. If it hung, 'rankfit profile {}' shows where.",
                       Parameter::hang_timeout);
  return run.collectors.empty()
             ? fmt::format("nothing stands out. 'rankfit profile {} all' looks into the code too.",
                           Parameter::collect)
             : "nothing stands out.";
}

void write_view(std::ostream& out, const RunData& run, const View& view, const ViewRequest& request,
                std::size_t most_rows) {
  const auto amount = [&](double weight) {
    return run.sampled_event.empty() ? duration_text(weight) : fmt::format("{:.3g}", weight);
  };
  Table table{{std::string(view.title), "", "share", view.has_self ? "self" : "", "mean"}};
  if (run.ranks() > 1) table.front().insert(table.front().end(), {"least", "most", "in rank"});
  for (const ViewRow& row : view.rows(run, request)) {
    table.push_back({std::string(2 * std::size_t{row.depth}, ' ') +
                         (most_rows == SIZE_MAX ? row.name : head_of(row.name)),
                     tail_of(row.location), share_text(row.share),
                     view.has_self ? share_text(row.self_share) : "", amount(row.time.mean),
                     amount(row.time.least), amount(row.time.most), std::to_string(row.time.most_rank)});
    table.back().resize(table.front().size());
  }
  write_start_of(out, table, 2, most_rows);
}

void write_report(std::ostream& out, const Report& report, ReportStyle style) {
  const RunData& run = report.run;
  const std::size_t rows = style.is_full ? 10 : 2;
  const std::optional<GpuSummary> gpus = summarise_gpus(run);
  write_overview(out, report, gpus);
  write_traffic(out, report, style);
  for (const View& view : views()) {
    if (style.is_full ? !view.is_tree : view.rows == line_view)
      write_view(out, run, view, report.request, rows + 1);
  }
  if (gpus) write_gpu_tables(out, run, *gpus, rows, style.is_full);
  write_regions(out, run, rows);
  write_locks(out, run, rows);
  if (style.is_full && !run.stacks.empty()) write_stacks_text(out << "\nStacks of the hang\n", run);
  write_advice(out, report, style.is_full);
}

}  // namespace rankfit
