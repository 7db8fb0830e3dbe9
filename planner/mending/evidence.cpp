#include "planner/mending/evidence.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <functional>
#include <map>

#include "core/digest.hpp"
#include "core/process/environment.hpp"
#include "model/crowding.hpp"
#include "planner/layout/threads.hpp"
#include "topology/allocation/allocation.hpp"

namespace rankfit {
namespace {

/// A run that was mapped too says nothing of the binding alone.
std::vector<MeasuredRun> runs_of_binding_alone(std::span<const MeasuredRun> runs, std::uint64_t binding) {
  std::vector<MeasuredRun> alike;
  std::ranges::copy_if(runs, std::back_inserter(alike),
                       [&](const MeasuredRun& run) { return run.binding == binding && !run.was_mapped; });
  return with_mended_as_mapped(std::move(alike));
}

struct MendedTime {
  double seconds;
  double typed_seconds;
  bool was_crowded;  // all the same
};

/// Up to two, the newest first.
std::vector<MendedTime> latest_mended_times(std::span<const MeasuredRun> runs) {
  std::vector<MendedTime> times;
  for (auto run = runs.rbegin(); run != runs.rend() && times.size() < 2; ++run) {
    if (!run->was_mended || run->has_failed) continue;
    if (const std::optional<Saving> saving = saving_of(*run, runs))
      times.push_back({run->seconds(), saving->typed_seconds, !run->crowded_threads.empty()});
  }
  return times;
}

}  // namespace

std::vector<std::uint32_t> crowded_threads(const Profile& profile, std::uint32_t granted_cpus) {
  const std::vector<Crowd> crowds = find_crowds(profile.loads);
  if (crowds.empty() || profile.missing_ranks > 0) return {};
  std::map<std::uint64_t, std::size_t> cpu_counts = cpu_counts_by_kind(profile.node_xml);
  if (std::ranges::none_of(crowds, [&](const Crowd& crowd) {
        return (granted_cpus > 0 ? granted_cpus : cpu_counts[crowd.node_kind]) > crowd.used_cpus;
      }))
    return {};
  std::vector<std::uint32_t> threads;
  threads.reserve(profile.loads.size());
  for (const RankLoad& load : profile.loads)
    threads.push_back(static_cast<std::uint32_t>(busy_threads(load).size()));
  if (std::ranges::min(threads) == std::ranges::max(threads)) threads.resize(1);
  return threads;
}

std::uint32_t cpus_granted_by_slurm() try {
  const std::optional<Allocation> allocation = present_allocation();
  return allocation && allocation->system == BatchSystem::slurm && !allocation->cpus.empty()
             ? std::ranges::max(allocation->cpus)
             : 0;
} catch (const InputError&) {
  return 0;
}

std::uint64_t binding_fingerprint(const StartingJob& job, const LaunchOptions& line) {
  Fingerprint print;
  print.add({openmp_threads(job), line.cores_per_rank.value_or(0), line.cpus_per_rank.value_or(0)});
  print.add_text(line.conflict);
  for (const char* name : thread_binding_variables) {
    print.add_text(environment(name));
    for (const std::string& word : job.launch) {
      if (word.find(name) != std::string::npos) print.add_text(word);
    }
  }
  return print.value();
}

std::vector<std::uint32_t> crowded_threads(std::span<const MeasuredRun> runs, std::uint64_t binding) {
  const auto latest = std::find_if(runs.rbegin(), runs.rend(), [&](const MeasuredRun& run) {
    return run.binding == binding && !run.was_mended && !run.was_mapped && !run.has_failed;
  });
  return latest == runs.rend() ? std::vector<std::uint32_t>() : latest->crowded_threads;
}

bool lacks_run_to_mend_by(std::span<const MeasuredRun> runs, std::uint64_t binding) {
  bool was_crowded = false;
  for (const MeasuredRun& run : runs) {
    if (run.binding != binding || run.has_failed) continue;
    if (!run.was_mapped || run.was_mended) return false;
    was_crowded = was_crowded || !run.crowded_threads.empty();
  }
  return was_crowded;
}

std::vector<MeasuredRun> with_mended_as_mapped(std::vector<MeasuredRun> runs) {
  for (MeasuredRun& run : runs) run.was_mapped = run.was_mapped || run.was_mended;
  return runs;
}

bool is_mending_confirmed(std::span<const MeasuredRun> runs, std::uint64_t binding) {
  const std::vector<MendedTime> times = latest_mended_times(runs_of_binding_alone(runs, binding));
  return std::ranges::any_of(times, [](const MendedTime& time) { return time.seconds < time.typed_seconds; });
}

std::optional<std::string> reason_not_to_mend(std::span<const MeasuredRun> runs, std::uint64_t binding) {
  constexpr double plain_slowdown = 1.2;
  constexpr double launch_jitter = 0.25;
  constexpr double least_gain_if_crowded = 0.95;
  constexpr std::ptrdiff_t runs_between_tries = 10;
  constexpr std::ptrdiff_t most_tries = 3;
  const std::vector<MeasuredRun> alike = runs_of_binding_alone(runs, binding);
  if (skip_reason_by_failures(alike)) return "the runs with a wider binding have failed";
  const std::vector<MendedTime> times = latest_mended_times(alike);
  if (times.empty())
    return reason_not_to_plan(alike) ? std::optional("earlier runs found no way to widen it") : std::nullopt;
  const MendedTime& last = times.front();
  if (last.was_crowded && last.seconds > least_gain_if_crowded * last.typed_seconds)
    return "a wrapper or the program has undone a wider one";

  // One slow run may be the machine's doing, and so may two.
  const auto has_lost = [](const MendedTime& time) { return time.seconds >= time.typed_seconds; };
  const bool is_undone = times.size() > 1
                             ? std::ranges::all_of(times, has_lost)
                             : last.seconds > plain_slowdown * last.typed_seconds + launch_jitter;
  const bool is_due =
      std::find_if(runs.rbegin(), runs.rend(), std::mem_fn(&MeasuredRun::was_mended)) - runs.rbegin() >=
          runs_between_tries &&
      std::ranges::count(alike, true, &MeasuredRun::was_mended) < most_tries;
  if (!is_undone || is_due) return std::nullopt;
  return fmt::format("a wider binding took {:.0f}% longer", 100 * (last.seconds / last.typed_seconds - 1));
}

}  // namespace rankfit
