#include "analysis/advice/balance_advice.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "analysis/advice/binding_advice.hpp"
#include "analysis/views.hpp"
#include "core/parameter.hpp"

namespace rankfit {
namespace {

/// Sums weights by the program's lines.
class LineSums {
 public:
  explicit LineSums(const CallTree& tree) : tree_(tree) {}

  void add(CallTree::Node node, double weight) { by_node_[node] += weight; }

  /// A node of the line with the highest sum, and that sum.
  std::optional<std::pair<CallTree::Node, double>> heaviest() const {
    std::map<std::string, std::pair<CallTree::Node, double>> lines;
    for (const auto& [node, weight] : by_node_) {
      if (tree_.is_in_program(node))
        lines.try_emplace(line_name(tree_, node), node, 0).first->second.second += weight;
    }
    if (lines.empty()) return std::nullopt;
    return std::ranges::max_element(lines, {}, [](const auto& line) { return line.second.second; })->second;
  }

 private:
  const CallTree& tree_;
  std::map<CallTree::Node, double> by_node_;
};

double computing(const RankLoad& load) { return load.wall_seconds - load.mpi_seconds; }

}  // namespace

void advise_on_ranks(const RunData& run, std::vector<Advice>& advice) {
  // Ranks that take turns on a CPU differ by chance.
  constexpr double least_share_when_crowded = 0.2;
  const std::vector<RankLoad>& loads = run.profile.loads;
  if (loads.size() < 2) return;
  const auto ranks = static_cast<double>(loads.size());
  const RankLoad& slowest = *std::ranges::max_element(loads, {}, computing);
  double mean = 0;
  double waiting = 0;
  for (const RankLoad& load : loads) mean += computing(load) / ranks, waiting += load.mpi_seconds / ranks;
  const double saving = computing(slowest) - mean;
  if (saving < least_share_when_crowded * run.seconds() && has_crowded_cpus(run)) return;
  Advice& found = advice.emplace_back(
      Advice{"rebalance", fmt::format("rank {} has more work than the others", slowest.rank.value),
             fmt::format("it computes for {}; the mean rank computes for {}, and is in MPI for {}",
                         duration_text(computing(slowest)), duration_text(mean), duration_text(waiting)),
             "share that work out among the ranks", saving});
  LineSums excess(run.tree);
  for (const Sample& sample : run.samples) {
    if (!run.tree.is_waiting(sample.node) && run.sampled_event.empty())
      excess.add(sample.node, sample.weight * ((sample.rank == slowest.rank.value ? 1 : 0) - 1 / ranks));
  }
  if (const auto line = excess.heaviest()) {
    found.place = run.tree.frame(run.tree.owner(line->first));
    found.evidence += fmt::format("; it spends {} more than the mean in {}", duration_text(line->second),
                                  run.tree.path_text(line->first));
  } else {
    found.remedy += fmt::format("; {} samples shows where it is", Parameter::collect);
  }
}

void advise_on_serial_code(const RunData& run, std::vector<Advice>& advice) {
  std::map<std::uint32_t, std::set<std::uint32_t>> teams;  // by rank
  for (const Sample& sample : run.samples) {
    if (run.tree.is_in_openmp_region(sample.node) && sample.thread != 0)
      teams[sample.rank].insert(sample.thread);
  }
  if (teams.empty() || !run.sampled_event.empty()) return;
  LineSums serial(run.tree);
  double seconds = 0;
  double saving = 0;
  for (const Sample& sample : run.samples) {
    if (sample.thread != 0 || !teams.contains(sample.rank) || run.tree.is_in_openmp_region(sample.node) ||
        run.tree.is_in_mpi(sample.node))
      continue;
    const double mean_part = sample.weight / static_cast<double>(teams.size());
    serial.add(sample.node, mean_part);
    seconds += mean_part;
    saving += mean_part * (1 - 1 / static_cast<double>(teams[sample.rank].size() + 1));
  }
  if (const auto line = serial.heaviest()) {
    advice.push_back({"serial", "one thread works outside parallel regions while the others are idle",
                      fmt::format("it does so for {}, of which {} are in {}", duration_text(seconds),
                                  duration_text(line->second), run.tree.path_text(line->first)),
                      "run that in parallel too, or use more ranks with fewer threads", saving,
                      run.tree.frame(run.tree.owner(line->first))});
  }
}

}  // namespace rankfit
