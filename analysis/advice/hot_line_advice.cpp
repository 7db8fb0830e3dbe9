#include "analysis/advice/hot_line_advice.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "analysis/views.hpp"
#include "core/parameter.hpp"

namespace rankfit {

void advise_on_lines(const RunData& run, std::vector<Advice>& advice) {
  constexpr std::uint64_t least_samples = 20;
  if (!run.sampled_event.empty() || run.sample_count < least_samples) return;
  // Beside a GPU, a line counts for as long as it keeps that idle, which has advice of its own.
  if (std::ranges::count(run.gpu_work, schema::GpuWork::kernel, &GpuTotals::work) > 0) return;
  for (const ViewRow& row : line_view(run, {.least_share = 0.1})) {
    if (!run.tree.is_in_program(row.node)) continue;
    const CodeFrame& place = run.tree.frame(run.tree.owner(row.node));
    const std::string callee = row.self_share < row.share / 2 ? run.tree.callee(row.node) : "";
    const bool is_blocked = run.tree.frame(row.node).origin == CodeFrame::Origin::name;
    advice.push_back(
        {"hot-line",
         fmt::format("one {} takes {:.1f}% of the time{}", place.line != 0 ? "line" : "function",
                     100 * row.share, callee.empty() ? "" : ", mostly in " + callee),
         "its heaviest path is " + run.tree.path_text(row.node),
         is_blocked ? "it sleeps or waits there: look at what it waits for, such as a file or another process"
         : place.line != 0 ? "make it faster, or run it less often"
                           : "compile with -g to see its lines",
         std::min(row.share * run.seconds(), row.time.most), place});
  }
}

}  // namespace rankfit
