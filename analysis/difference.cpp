#include "analysis/difference.hpp"

#include <algorithm>
#include <cmath>

#include "analysis/views.hpp"

namespace rankfit {
namespace {

using Worker = std::pair<std::uint32_t, std::uint32_t>;  // a rank and a thread

bool has_times(const RunData& run) { return !run.samples.empty() && run.sampled_event.empty(); }

/// Threads that live for a good part of the run.
double workers_of(const RunData& run) {
  constexpr double least_share = 0.1;
  std::map<Worker, double> lives;
  for (const Sample& sample : run.samples) lives[{sample.rank, sample.thread}] += sample.weight;
  const auto count = std::ranges::count_if(
      lives, [&](const auto& life) { return life.second >= least_share * run.seconds(); });
  return std::max<double>(run.ranks(), static_cast<double>(count));
}

struct LineTime {
  double seconds = 0;
  CallTree::Node node = CallTree::root;
  double heaviest = 0;
};

/// What each thread has to get through. That of an OpenMP team has its rank's serial parts in place of its
/// idle time.
std::vector<Sample> lanes_of(const RunData& run) {
  std::map<std::uint32_t, std::set<std::uint32_t>> teams;  // by rank
  for (const Sample& sample : run.samples) {
    if (sample.thread != 0 && run.tree.is_in_openmp_region(sample.node))
      teams[sample.rank].insert(sample.thread);
  }
  std::vector<Sample> lanes;
  for (const Sample& sample : run.samples) {
    const std::set<std::uint32_t>& team = teams[sample.rank];
    if (!team.contains(sample.thread) || !run.tree.is_waiting(sample.node)) lanes.push_back(sample);
    if (sample.thread != 0 || run.tree.is_in_openmp_region(sample.node)) continue;
    for (const std::uint32_t thread : team) lanes.emplace_back(sample).thread = thread;
  }
  return lanes;
}

/// The mean of the threads that are within a few percent of the busiest, which evens out the sampling.
std::map<std::string, LineTime> lines_of_busiest(const RunData& run) {
  constexpr double nearly = 0.95;
  std::map<Worker, double> work;
  double most = 0;
  const std::vector<Sample> lanes = lanes_of(run);
  for (const Sample& sample : lanes) {
    most = std::max(
        most, work[{sample.rank, sample.thread}] += run.tree.is_waiting(sample.node) ? 0 : sample.weight);
  }
  std::erase_if(work, [&](const auto& worker) { return worker.second < nearly * most; });
  std::map<CallTree::Node, double> nodes;
  for (const Sample& sample : lanes) {
    if (work.contains({sample.rank, sample.thread}))
      nodes[sample.node] += sample.weight / static_cast<double>(work.size());
  }
  std::map<std::string, LineTime> lines;
  for (const auto& [node, seconds] : nodes) {
    LineTime& line =
        lines[line_name(run.tree, node) + (run.tree.is_in_mpi(node) ? " " + run.tree.callee(node) : "")];
    line.seconds += seconds;
    if (seconds > line.heaviest) line.heaviest = seconds, line.node = node;
  }
  return lines;
}

Change named_change(const CallTree& tree, CallTree::Node node) {
  const CodeFrame& owner = tree.frame(tree.owner(node));
  return {tree.is_in_mpi(node) ? tree.callee(node) + " in " + owner.function : owner.function,
          owner.location(), tree.path_text(node)};
}

double mean_time_in_mpi(const RunData& run) {
  return mpi_share(run.profile.loads).value_or(0) * run.seconds();
}

}  // namespace

RunDifference compare_runs(const RunData& first, const RunData& second, Scaling scaling) {
  const bool has_lines = has_times(first) && has_times(second);
  RunDifference difference{has_lines ? workers_of(first) : first.ranks(),
                           has_lines ? workers_of(second) : second.ranks(),
                           {"run time", "", "", first.seconds(), 0, second.seconds()},
                           {"in MPI", "", "", mean_time_in_mpi(first), 0, mean_time_in_mpi(second)},
                           {"in I/O", "", "", first.split.io, 0, second.split.io},
                           {},
                           {}};
  std::map<std::string, Change> functions;
  for (const auto& [name, count] : first.calls)
    functions[name].first = first.share_of(count) * first.seconds();
  for (const auto& [name, count] : second.calls)
    functions[name].second = second.share_of(count) * second.seconds();
  for (auto& [name, change] : functions) change.name = name, difference.functions.push_back(change);
  if (has_lines) {
    std::map<std::string, Change> lines;
    for (const auto& [key, line] : lines_of_busiest(second))
      (lines[key] = named_change(second.tree, line.node)).second = line.seconds;
    for (const auto& [key, line] : lines_of_busiest(first))
      lines.try_emplace(key, named_change(first.tree, line.node)).first->second.first = line.seconds;
    for (const auto& line : lines) difference.lines.push_back(line.second);
  }
  const double factor = scaling == Scaling::strong ? difference.first_workers / difference.second_workers : 1;
  for (Change* change : {&difference.run, &difference.in_mpi, &difference.in_io})
    change->expected = change->first * factor;
  for (std::vector<Change>* changes : {&difference.functions, &difference.lines}) {
    for (Change& change : *changes) change.expected = change.first * factor;
    std::ranges::stable_sort(*changes, std::greater(), [&](const Change& change) {
      return scaling == Scaling::none ? std::abs(change.lost()) : change.lost();
    });
  }
  return difference;
}

}  // namespace rankfit
