#include "report/text/report_text.hpp"

#include <fmt/format.h>
#include <fmt/ostream.h>

#include <algorithm>
#include <set>
#include <sstream>

#include "analysis/io_groups.hpp"
#include "analysis/lock_groups.hpp"
#include "analysis/region_groups.hpp"
#include "analysis/traffic_picture.hpp"
#include "core/io/quantities.hpp"
#include "core/parameter.hpp"
#include "core/text.hpp"
#include "report/report.hpp"
#include "report/text/gpu_text.hpp"
#include "report/text/overview_text.hpp"
#include "report/text/stacks_text.hpp"
#include "report/text/support/code_tables.hpp"
#include "report/text/support/heat_map.hpp"
#include "report/text/support/metrics_text.hpp"
#include "report/text/support/table.hpp"

namespace rankfit {
namespace {

/// On one screen, a table needs a row with this share of the run.
constexpr double telling_share = 0.05;

void write_mpi_functions(std::ostream& out, const RunData& run, ReportStyle style) {
  const double least_share = style.is_full ? 0 : 0.005;
  Table table{{"MPI functions", "calls", "mean rank", "of the run"}};
  for (const auto& [name, count] : run.calls_by_time()) {
    const double share = run.share_of(count);
    if (share < least_share) break;
    table.push_back(
        {name, with_separators(count.calls), duration_text(share * run.seconds()), share_text(share)});
  }
  write_start_of(out, table, 1, style.is_full ? 12 : 4);
}

/// The heat map, and beside it the pattern and the MPI functions.
void write_traffic(std::ostream& out, const Report& report, ReportStyle style) {
  const RunData& run = report.run;
  const HeatMap map = heat_map_of(run.profile.traffic, style.has_colour);
  if (map.lines.empty()) return write_mpi_functions(out, run, style);
  std::stringstream beside;
  fmt::print(beside, "{}: {}\n{} in a cell; senders down, receivers across\n",
             byte_size(static_cast<WideCount>(total_of(run.profile.traffic).bytes)), report.pattern,
             map.scale);
  write_mpi_functions(beside, run, style);
  out << '\n';
  std::string text;
  for (std::size_t i = 0; std::getline(beside, text) || i < map.lines.size(); ++i, text.clear()) {
    out << (i < map.lines.size() ? map.lines[i] : std::string(text.empty() ? 0 : map.width, ' '))
        << (text.empty() ? "" : "  ") << text << '\n';
  }
}

void write_io_tables(std::ostream& out, const RunData& run, std::size_t most_rows, bool is_full) {
  const auto write = [&](const char* title, std::span<const IoGroup> groups, bool has_places) {
    Table table{{title, "", "calls", "read", "written", "mean rank", "of the run"}};
    const auto bytes = [](std::uint64_t count) { return count > 0 ? byte_size(count) : ""; };
    for (const IoGroup& group : groups) {
      if (!is_full && run.share_of(group.seconds) < telling_share / 10) break;
      table.push_back({has_places ? head_of(group.name) : tail_of(group.name),
                       has_places ? place_of(run.tree, group.node) : "", with_separators(group.calls),
                       bytes(group.read_bytes), bytes(group.written_bytes), duration_text(group.seconds),
                       share_text(run.share_of(group.seconds))});
    }
    write_start_of(out, std::move(table), 2, most_rows);
  };
  const IoSummary io = summarise_io(run);
  if (is_full || io.lines.empty()) write("I/O calls", io.operations, false);
  write("I/O by file", io.files, false);
  write("I/O by line", io.lines, true);
}

void write_regions(std::ostream& out, const RunData& run, double least_seconds, std::size_t most_rows) {
  Table openmp{{"OpenMP", "", "runs", "time", "threads", "wait", "imbalance", "moved"}};
  Table openacc{{"OpenACC", "", "runs", "time", "moved"}};
  for (const RegionGroup& region : group_regions(run)) {
    if (region.seconds < least_seconds && region.bytes == 0) continue;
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

void write_locks(std::ostream& out, const RunData& run, double least_seconds, std::size_t most_rows) {
  Table table{{"Locks", "held at", "waited for at", "pattern", "taken", "contended", "wait", "hold"}};
  for (const LockGroup& group : group_locks(run)) {
    if (std::max(group.wait, group.saving) < least_seconds) continue;
    table.push_back({group.kind, place_of(run.tree, group.holder),
                     group.contended > 0 ? place_of(run.tree, group.waiter) : "",
                     std::string(group.pattern != nullptr ? group.pattern->name : ""),
                     with_separators(group.acquisitions), with_separators(group.contended),
                     duration_text(group.wait), duration_text(group.hold)});
  }
  write_start_of(out, table, 4, most_rows);
}

std::vector<ViewRow> computing_lines(const RunData& run, const ViewRequest& request) {
  return lines_where(
      run,
      [&](CallTree::Node node) {
        return !run.tree.is_waiting(node) && (!run.tree.is_in_io(node) || run.io_uses.empty());
      },
      std::max(request.least_share, telling_share));
}

void write_advice(std::ostream& out, const Report& report, bool is_full) {
  constexpr std::size_t most_on_a_screen = 4;
  if (report.advice.empty()) return void(out << "\nNo advice: " << why_no_advice(report) << "\n");
  const std::size_t count = report.advice.size();
  const std::size_t shown = is_full ? count : std::min(most_on_a_screen, count);
  out << "\nAdvice\n";
  for (std::size_t i = 0; i < shown; ++i) {
    const Advice& advice = report.advice[i];
    const std::string place =
        advice.place && !advice.place->location().empty()
            ? head_of(advice.place->name(), advice.place->line != 0 ? SIZE_MAX : 60) + ": "
            : "";
    fmt::print(out, "{:2}. {}{}{}\n", i + 1, printable(place), printable(advice.finding),
               advice.kind == "hang" || advice.seconds == 0
                   ? ""
                   : fmt::format("; at most {} ({}) to gain", duration_text(advice.seconds),
                                 share_text(advice.share)));
    if (is_full || i == 0)
      fmt::print(out, "    evidence: {}\n", printable(head_of(advice.evidence, is_full ? SIZE_MAX : 240)));
    if (is_full || i < 2) fmt::print(out, "    remedy:   {}\n", printable(advice.remedy));
  }
  if (!is_full && count > 1)
    fmt::print(out, "    Add {} to see the evidence and remedy for each of the {} findings.\n",
               Parameter::full, count);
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
  if (!has_telling_times(run)) return "the run is too short.";
  return run.collectors.empty() ? fmt::format(
                                      "nothing outside the computing is worth changing. 'rankfit profile {} "
                                      "all' looks into that too.",
                                      Parameter::collect)
                                : "no one cause takes enough of the run to be worth changing.";
}

void write_view(std::ostream& out, const RunData& run, const View& view, const ViewRequest& request,
                std::size_t most_rows) {
  const auto amount = [&](double weight) {
    return run.sampled_event.empty() ? duration_text(weight) : fmt::format("{:.3g}", weight);
  };
  const bool has_threads = run.has_samples_of_threads();
  Table table{{std::string(view.title), "", run.sampled_event.empty() ? "of the run" : "share",
               view.has_self ? "self" : "", has_threads ? "all threads" : "mean"}};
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
  write_advice(out, report, style.is_full);
  const auto tells = [&](double seconds) { return style.is_full || run.share_of(seconds) >= telling_share; };
  if (tells(run.split.io)) write_io_tables(out, run, rows + 1, style.is_full);
  if (tells(run.split.communication) || !has_telling_times(run) ||
      (report.mapped && report.mapped->plan.verdict.use_it)) {
    write_traffic(out, report, style);
  } else if (tells(run.split.communication + run.split.waiting)) {
    write_mpi_functions(out, run, style);
  }
  for (const View& view : views()) {
    if (style.is_full && !view.is_tree) write_view(out, run, view, report.request, rows + 1);
  }
  if (!style.is_full) write_view(out, run, {"", "Source lines", computing_lines}, report.request, rows + 1);
  if (run.sample_count > 0 && (style.is_full || !run.sampled_event.empty() || run.complete_share() < 0.9)) {
    fmt::print(out, "{} samples were taken on {}, and {} have their whole call path.\n",
               with_separators(run.sample_count),
               run.sampled_event.empty() ? "a wall-clock timer" : printable(run.sampled_event),
               share_text(run.complete_share()));
  }
  if (gpus) write_gpu_tables(out, run, *gpus, rows, style.is_full);
  const double least_seconds = style.is_full ? 0 : telling_share / 5 * run.seconds();
  write_regions(out, run, least_seconds, rows);
  write_locks(out, run, least_seconds, rows);
  if (style.is_full && !run.stacks.empty()) write_stacks_text(out << "\nStacks of the hang\n", run);
}

}  // namespace rankfit
