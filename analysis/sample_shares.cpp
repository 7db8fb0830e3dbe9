#include "analysis/sample_shares.hpp"

#include <algorithm>

namespace rankfit {
namespace {

/// The seconds that some samples have, and those that they should have.
struct Scale {
  double factor() const { return sampled > 0 ? timed / sampled : 0; }

  double timed = 0;
  double sampled = 0;
};

/// By rank, the part of the waits in OpenMP that is not just the team's wait for its rank's MPI or I/O.
std::map<std::uint32_t, double> own_parts_of_waits(const RunData& run) {
  struct Team {
    std::set<std::uint32_t> workers;
    double waits = 0;
  };
  std::map<std::uint32_t, Team> teams;
  for (const Sample& sample : run.samples) {
    if (sample.thread == 0 || !run.tree.is_in_openmp_runtime(sample.node)) continue;
    teams[sample.rank].workers.insert(sample.thread);
    teams[sample.rank].waits += sample.weight;
  }
  std::map<std::uint32_t, double> parts;
  for (const RankLoad& load : run.profile.loads) {
    const auto team = teams.find(load.rank.value);
    if (team == teams.end() || team->second.waits <= 0) continue;
    const double elsewhere =
        (load.wall_seconds - load.computing_seconds()) * static_cast<double>(team->second.workers.size());
    parts[load.rank.value] = std::max(0.0, 1 - elsewhere / team->second.waits);
  }
  return parts;
}

}  // namespace

void share_out_samples(RunData& run) {
  const double whole = run.seconds() * run.recorded_ranks();
  if (!run.sampled_event.empty() || whole <= 0) {
    double total = 0;
    for (const Sample& sample : run.samples) total += sample.weight;
    for (Sample& sample : run.samples) sample.share = total > 0 ? sample.weight / total : 0;
    return;
  }
  Scale io;
  Scale rest;
  for (const RankLoad& load : run.profile.loads)
    io.timed += load.io_seconds, rest.timed += load.computing_seconds();
  std::map<std::string, Scale> functions;
  for (const auto& [name, count] : run.calls) functions[name].timed = run.share_of(count) * whole;
  // A read from a pipe looks like I/O too, and is not timed; nor is that of other threads.
  for (const Sample& sample : run.samples) {
    if (run.tree.is_in_io(sample.node) && !run.tree.is_in_mpi(sample.node)) io.sampled += sample.weight;
  }
  const bool is_io_timed = io.factor() > 0.75;
  if (!is_io_timed) rest.timed += io.timed;
  const auto scale_of = [&](const Sample& sample) -> Scale& {
    if (run.tree.is_in_mpi(sample.node)) return functions[run.tree.frame(sample.node).function];
    return is_io_timed && run.tree.is_in_io(sample.node) ? io : rest;
  };
  const std::map<std::uint32_t, double> own_parts = own_parts_of_waits(run);
  io.sampled = 0;
  for (Sample& sample : run.samples) {
    const bool is_teams_wait =
        sample.thread != 0 && run.tree.is_in_openmp_runtime(sample.node) && own_parts.contains(sample.rank);
    sample.share = sample.weight * (is_teams_wait ? own_parts.at(sample.rank) : 1);
    scale_of(sample).sampled += sample.share;
  }
  // With threads, a weight stays their sum, which is more than the time that has passed.
  const bool has_threads = run.has_samples_of_threads();
  for (Sample& sample : run.samples) {
    sample.share *= scale_of(sample).factor() / whole;
    if (!has_threads) sample.weight = sample.share * whole;
  }
}

}  // namespace rankfit
