#include "analysis/gpu_groups.hpp"

#include <algorithm>
#include <functional>
#include <tuple>

#include "analysis/views.hpp"

namespace rankfit {
namespace {

using schema::GpuWork;

enum class By { name, line, name_and_line };

std::vector<GpuGroupTotals> grouped(const RunData& run, By by,
                                    const std::function<bool(const GpuTotals&)>& is_wanted) {
  struct Sums {
    GpuGroupTotals group;
    std::map<std::pair<CallTree::Node, std::string>, double> parts;
  };
  std::map<std::tuple<GpuWork, std::string, std::string>, Sums> sums;
  for (const GpuTotals& totals : run.gpu_work) {
    if (!is_wanted(totals)) continue;
    Sums& sum = sums[{totals.work, by == By::line ? "" : totals.name,
                      by == By::name ? "" : line_name(run.tree, totals.node)}];
    sum.group.work = totals.work;
    sum.group.count += totals.count;
    sum.group.bytes += totals.bytes;
    sum.group.seconds += totals.seconds / static_cast<double>(run.gpu_busy_seconds.size());
    sum.parts[{totals.node, totals.name}] += totals.seconds;
  }
  std::vector<GpuGroupTotals> groups;
  for (const auto& entry : sums) {
    GpuGroupTotals& group = groups.emplace_back(entry.second.group);
    std::tie(group.node, group.name) =
        std::ranges::max_element(entry.second.parts, {}, [](const auto& part) { return part.second; })->first;
  }
  std::ranges::stable_sort(groups, std::greater(), &GpuGroupTotals::seconds);
  return groups;
}

/// Each rank sees only its own work. Those that share a GPU are taken to fill each other's gaps.
void add_times(const RunData& run, GpuSummary& summary) {
  std::map<std::pair<std::string, std::string>, double> busy_of_gpus;
  std::vector<std::pair<const RankLoad*, const double*>> ranks;
  for (const RankLoad& load : run.profile.loads) {
    const auto busy = run.gpu_busy_seconds.find(load.rank.value);
    if (busy == run.gpu_busy_seconds.end()) continue;
    const UsedGpu* gpu = load.gpus.main();
    ranks.emplace_back(
        &load, gpu != nullptr ? &(busy_of_gpus[{load.host, gpu->address}] += busy->second) : &busy->second);
  }
  const auto count = static_cast<double>(summary.ranks);
  summary.seconds = run.seconds();
  for (const auto& [load, busy_of_gpu] : ranks) {
    const auto unreported = run.gpu_unreported_seconds.find(load->rank.value);
    const double known = unreported == run.gpu_unreported_seconds.end()
                             ? summary.seconds
                             : load->wall_seconds - unreported->second;
    summary.busy_seconds += std::min(summary.seconds, *busy_of_gpu) / count;
    summary.idle_seconds += std::max(0.0, known - *busy_of_gpu) / count;
  }
}

}  // namespace

std::string title_of(const CallTree& tree, const GpuGroupTotals& group) {
  if (group.work == GpuWork::idle) return tree.frame(tree.owner(group.node)).function;
  if (!is_copy(group.work)) return group.name;
  return std::string(name_of(group.work)) + (group.name.empty() ? "" : ", " + group.name);
}

bool is_copy(GpuWork work) { return work >= GpuWork::to_gpu && work <= GpuWork::set; }

std::optional<GpuSummary> summarise_gpus(const RunData& run) {
  if (run.gpu_busy_seconds.empty()) return std::nullopt;
  const auto is_kernel = [](const GpuTotals& one) { return one.work == GpuWork::kernel; };
  GpuSummary summary{
      .ranks = run.gpu_busy_seconds.size(),
      .kernels = grouped(run, By::name, is_kernel),
      .lines = grouped(run, By::line, is_kernel),
      .copies = grouped(run, By::name_and_line, [](const GpuTotals& one) { return is_copy(one.work); }),
      .waits = grouped(run, By::name_and_line,
                       [](const GpuTotals& one) {
                         return one.work == GpuWork::call && one.name.ends_with("Synchronize");
                       }),
      .idle = grouped(run, By::line, [](const GpuTotals& one) { return one.work == GpuWork::idle; })};
  add_times(run, summary);
  double work = 0;
  for (const auto* groups : {&summary.kernels, &summary.copies}) {
    for (const GpuGroupTotals& group : *groups) work += group.seconds;
  }
  if (work > summary.busy_seconds) summary.unshared = summary.busy_seconds / work;
  // Several threads may each be sampled during one gap.
  double blamed = 0;
  for (const GpuGroupTotals& line : summary.idle) blamed += line.seconds;
  for (GpuGroupTotals& line : summary.idle)
    line.seconds *= blamed > summary.idle_seconds ? summary.idle_seconds / blamed : 1;
  std::erase_if(summary.idle, [](const GpuGroupTotals& line) { return line.seconds == 0; });
  return summary;
}

}  // namespace rankfit
