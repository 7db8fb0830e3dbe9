#include "report/text/gpu_text.hpp"

#include <fmt/format.h>

#include "core/io/quantities.hpp"
#include "report/text/support/code_tables.hpp"
#include "topology/speeds.hpp"

namespace rankfit {
namespace {

std::string share_of_run(const GpuSummary& summary, double seconds) {
  return share_text(summary.seconds > 0 ? seconds / summary.seconds : 0);
}

}  // namespace

std::string gpu_use_text(const GpuSummary& summary) {
  const double unknown = summary.seconds - summary.busy_seconds - summary.idle_seconds;
  return fmt::format(
      "at work for {} of the run, and idle for {}{}", share_of_run(summary, summary.busy_seconds),
      share_of_run(summary, summary.idle_seconds),
      unknown > 0.001 * summary.seconds ? "; the job was cut off before they reported the rest" : "");
}

void write_gpu_tables(std::ostream& out, const RunData& run, const GpuSummary& summary, std::size_t most_rows,
                      bool is_full) {
  const auto write = [&](std::vector<std::string> heading, std::span<const GpuGroupTotals> groups) {
    const bool has_counts = heading.size() > 2;
    heading.insert(heading.end(), {"time", "of the run"});
    Table table{std::move(heading)};
    for (const GpuGroupTotals& group : groups) {
      std::vector<std::string>& row =
          table.emplace_back(std::vector{head_of(title_of(run.tree, group)), place_of(run.tree, group.node)});
      if (has_counts) row.push_back(with_separators(group.count));
      if (is_copy(group.work))
        row.insert(row.end(),
                   {byte_size(group.bytes),
                    byte_size(static_cast<WideCount>(group.bytes_per_second(summary.ranks))) + "/s"});
      row.insert(row.end(), {duration_text(group.seconds), share_of_run(summary, group.seconds)});
    }
    write_start_of(out, std::move(table), 2, most_rows);
  };
  write({"GPU kernels", "mostly from", "runs"}, summary.kernels);
  if (is_full) write({"GPU kernels by line", "", "runs"}, summary.lines);
  write({"GPU copies", "", "copies", "moved", "rate"}, summary.copies);
  if (is_full) write({"Waits for the GPU", "", "calls"}, summary.waits);
  write({"GPU idle, with the CPU in", ""}, summary.idle);
}

}  // namespace rankfit
