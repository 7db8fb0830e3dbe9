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

/// Nothing if the rank that computes most over the whole run, and so costs `steady_loss`, explains much of
/// it.
std::optional<Advice> moving_imbalance(const RunData& run, double mean, double steady_loss) {
  // A rank that has to wait for a CPU is late by a few of the scheduler's time slices.
  constexpr double longest_wait_for_cpu = 0.03;
  if (!run.efficiency || !run.efficiency->steps || run.efficiency->load_balance <= 0) return std::nullopt;
  const StepBalance& steps = *run.efficiency->steps;
  const double loss = mean / run.efficiency->load_balance - mean;
  // The steps do not tell computing from I/O.
  const double most_io =
      std::ranges::max_element(run.profile.loads, {}, &RankLoad::all_io_seconds)->all_io_seconds();
  if (loss < 2 * (steady_loss + most_io) ||
      (waited_for_cpus(run.profile.loads) && steps.slowest - steps.mean < longest_wait_for_cpu * steps.steps))
    return std::nullopt;
  return Advice{
      "rebalance", "the work is unevenly shared, and the slowest rank changes from step to step",
      fmt::format(
          "from one collective to the next, the slowest rank computes for {} and the mean rank for {}",
          duration_text(steps.slowest / steps.steps), duration_text(steps.mean / steps.steps)),
      "share out the work within each step, or let the ranks meet less often", loss};
}

}  // namespace

void advise_on_ranks(const RunData& run, std::vector<Advice>& advice) {
  // Ranks that take turns on a CPU differ by chance.
  constexpr double least_share_when_crowded = 0.2;
  const std::vector<RankLoad>& loads = run.profile.loads;
  if (loads.size() < 2) return;
  const auto ranks = static_cast<double>(loads.size());
  const RankLoad& slowest = *std::ranges::max_element(loads, {}, &RankLoad::computing_seconds);
  double mean = 0;
  double waiting = 0;
  for (const RankLoad& load : loads)
    mean += load.computing_seconds() / ranks, waiting += load.communication_seconds() / ranks;
  // Another rank may be later still, for its I/O.
  const double saving =
      std::min(slowest.computing_seconds() - mean, run.split.communication + run.split.waiting);
  if (std::optional<Advice> moving = moving_imbalance(run, mean, saving))
    return advice.push_back(std::move(*moving));
  if (saving < least_share_when_crowded * run.seconds() && run.has_crowded_cpus) return;
  Advice& found = advice.emplace_back(Advice{
      "rebalance", fmt::format("rank {} has more work than the others", slowest.rank.value),
      fmt::format("it computes for {}; the mean rank computes for {}, and is in MPI for {}",
                  duration_text(slowest.computing_seconds()), duration_text(mean), duration_text(waiting)),
      "share that work out among the ranks", saving});
  LineSums excess(run.tree);
  for (const Sample& sample : run.samples) {
    if (!run.tree.is_waiting(sample.node) && !run.tree.is_in_io(sample.node) && run.sampled_event.empty())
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
        run.tree.is_in_mpi(sample.node) || run.tree.is_in_io(sample.node))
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
