#include "analysis/time_split.hpp"

#include <algorithm>

#include "analysis/run_data.hpp"
#include "model/crowding.hpp"

namespace rankfit {
namespace {

/// By rank. OpenMP's threads spin while they wait, so only samples show that.
std::map<std::uint32_t, double> idle_in_openmp(const RunData& run) {
  std::map<std::uint32_t, double> idle;
  if (!run.sampled_event.empty()) return idle;
  for (const Sample& sample : run.samples) {
    if (!run.tree.is_in_openmp_region(sample.node)) continue;
    idle[sample.rank] += run.tree.is_in_openmp_runtime(sample.node) ? sample.share : 0;
  }
  for (auto& entry : idle) entry.second *= run.seconds() * run.recorded_ranks();
  return idle;
}

/// The time for which the busy threads neither ran nor queued for a CPU. In doubt, they ran.
double idle_by_cpu_time(const RankLoad& load) {
  constexpr double shortest_telling_run = 0.1;  // CPU time is counted in ticks
  if (load.wall_seconds < shortest_telling_run || !load.gpus.used.empty()) return 0;
  const std::vector<ThreadLoad> threads = busy_threads(load);
  double queued = 0;
  for (const ThreadLoad& thread : load.threads) queued += thread.cpu_wait_seconds.value_or(0);
  const double ready = load.cpu_seconds + load.cpu_seconds_left_out + std::max(queued, load.cpu_wait_seconds);
  const double computing = load.computing_seconds();
  if (threads.size() < 2) return computing - ready;
  const double in_mpi =
      std::clamp(threads.front().cpu_seconds - computing, 0.0, load.communication_seconds());
  return computing - (ready - in_mpi) / static_cast<double>(threads.size());
}

}  // namespace

std::vector<TimeSplit> split_times(const RunData& run) {
  const std::span<const RankLoad> loads = run.profile.times();
  const double seconds = run.seconds();
  double least = seconds;
  double mean = 0;
  for (const RankLoad& load : loads) {
    least = std::min(least, load.communication_seconds());
    mean += load.communication_seconds() / static_cast<double>(loads.size());
  }
  // Without a replay, the rank that is least in MPI is taken never to wait.
  const std::optional<double> transfer = run.efficiency ? run.efficiency->transfer : std::nullopt;
  const double communication = transfer ? std::min(mean, (1 - *transfer) * seconds) : least;
  const double part_above_least = communication > least ? (communication - least) / (mean - least) : 0;
  const std::map<std::uint32_t, double> in_openmp = idle_in_openmp(run);
  const bool has_cpu_times =
      !run.profile.loads.empty() && run.gpu_busy_seconds.empty() && !run.has_crowded_cpus;
  std::vector<TimeSplit> splits;
  for (const RankLoad& load : loads) {
    const auto sampled = in_openmp.find(load.rank.value);
    const double idle = std::clamp(sampled != in_openmp.end() ? sampled->second
                                   : has_cpu_times            ? idle_by_cpu_time(load)
                                                              : 0,
                                   0.0, load.computing_seconds());
    const double own =
        std::min(least, communication) + part_above_least * (load.communication_seconds() - least);
    splits.push_back({load.computing_seconds() - idle, own,
                      std::max(0.0, seconds - load.working_seconds() - own), load.all_io_seconds(), idle});
  }
  return splits;
}

TimeSplit mean_of(const std::vector<TimeSplit>& splits) {
  TimeSplit mean;
  for (const TimeSplit& split : splits) {
    for (const auto part : {&TimeSplit::computing, &TimeSplit::communication, &TimeSplit::waiting,
                            &TimeSplit::io, &TimeSplit::idle})
      mean.*part += split.*part / static_cast<double>(splits.size());
  }
  return mean;
}

}  // namespace rankfit
