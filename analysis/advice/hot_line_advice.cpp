#include "analysis/advice/hot_line_advice.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <map>

#include "analysis/views.hpp"
#include "core/parameter.hpp"

namespace rankfit {

namespace {

bool has_enough_samples(const RunData& run) {
  constexpr std::uint64_t least_samples = 20;
  return run.sampled_event.empty() && run.sample_count >= least_samples;
}

/// A line on which the interpreter has much to do makes only tiny calls, as on NumPy's scalars, so those
/// count too.
std::vector<ViewRow> interpreted_lines(const RunData& run, bool imports) {
  constexpr double least_part = 0.2;
  const CallTree& tree = run.tree;
  const auto interprets = [&](CallTree::Node node) {
    return tree.is_importing(node) == imports && tree.is_interpreting(node);
  };
  const auto works = [&](CallTree::Node node) {
    return tree.is_importing(node) == imports && !tree.is_waiting(node) && !tree.is_in_io(node);
  };
  std::map<std::string, double> surplus;
  for (const ViewRow& row : lines_where(run, interprets)) surplus[line_name(tree, row.node)] = row.share;
  if (surplus.empty()) return {};
  for (const ViewRow& row : lines_where(run, works))
    surplus[line_name(tree, row.node)] -= least_part * row.share;
  return lines_where(run, [&](CallTree::Node node) {
    return interprets(node) || (works(node) && surplus[line_name(tree, node)] > 0);
  });
}

}  // namespace

void advise_on_python(const RunData& run, std::vector<Advice>& advice) {
  if (!has_enough_samples(run)) return;
  constexpr double least_share_together = 0.25;
  std::vector<Advice> found;
  double seconds = 0;
  // Neither remedy gains the other's time.
  for (const bool imports : {false, true}) {
    const std::vector<ViewRow> rows = interpreted_lines(run, imports);
    if (rows.empty()) continue;
    double share = 0;
    for (const ViewRow& row : rows) share += row.share;
    const ViewRow& first = rows.front();
    found.push_back(
        {"python", imports ? "importing modules takes long" : "the Python interpreter does the work itself",
         fmt::format("this line takes {:.1f}% of the run; its heaviest path is {}", 100 * first.share,
                     run.tree.path_text(first.node)),
         imports ? "import only what is needed, or do more work in each run"
                 : "turn the loop into operations on whole NumPy arrays, or compile it with Numba or Cython",
         std::min(share * run.seconds(), run.split.computing), run.tree.frame(run.tree.owner(first.node))});
    seconds += found.back().seconds;
  }
  if (run.share_of(seconds) >= least_share_together) advice.insert(advice.end(), found.begin(), found.end());
}

void advise_on_lines(const RunData& run, std::vector<Advice>& advice) {
  if (!has_enough_samples(run)) return;
  // Beside a GPU, a line counts for as long as it keeps that idle, which has advice of its own.
  if (std::ranges::count(run.gpu_work, schema::GpuWork::kernel, &GpuTotals::work) > 0) return;
  const auto has_no_other_advice = [&](CallTree::Node node) {
    return !run.tree.is_waiting(node) && !run.tree.is_interpreting(node) &&
           !(run.tree.is_in_io(node) && run.share_of(run.split.io) > 0.05);
  };
  for (const ViewRow& row : lines_where(run, has_no_other_advice, 0.1)) {
    if (!run.tree.is_in_program(row.node)) continue;
    const CodeFrame& place = run.tree.frame(run.tree.owner(row.node));
    const std::string callee = row.self_share < row.share / 2 ? run.tree.callee(row.node) : "";
    const bool is_blocked = run.tree.frame(row.node).origin == CodeFrame::Origin::name;
    advice.push_back(
        {"hot-line",
         fmt::format("one {} takes {:.1f}% of the run{}", place.line != 0 ? "line" : "function",
                     100 * row.share, callee.empty() ? "" : ", mostly in " + callee),
         "its heaviest path is " + run.tree.path_text(row.node),
         is_blocked ? "it sleeps or waits there: look at what it waits for, such as a file or another process"
         : place.line != 0 ? "make it faster, or run it less often"
                           : "compile with -g to see its lines",
         row.share * run.seconds(), place});
  }
}

}  // namespace rankfit
