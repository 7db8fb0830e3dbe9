#include "planner/learning.hpp"

#include <algorithm>
#include <cmath>

#include "core/gpu_traffic.hpp"
#include "core/parallel.hpp"
#include "model/prediction.hpp"
#include "planner/layout/recorded_placement.hpp"

namespace rankfit {
namespace {

/// Nothing if the run cannot have been on a machine like this one.
std::optional<Placement> as_recorded(const JobLayout& layout) {
  const Machine& machine = layout.machine;
  const auto hosts = recorded_hosts_on(layout.profile.times(), machine, HostCount::any);
  if (!hosts) return std::nullopt;
  std::vector<std::uint32_t> ranks(machine.hosts().size(), 0);
  for (const std::uint32_t host : *hosts) {
    const SlotRange slots = machine.slots_of_host(host);
    if (++ranks[host] > slots.end - slots.begin) return std::nullopt;
  }
  Placement placement =
      recorded_placement(layout.profile.times(), *hosts, machine, layout.baseline.placement);
  if (machine.hosts_used(placement) == 1 && machine.hosts().size() > 1) return std::nullopt;
  return placement;
}

/// The totals would take such waits for communication, and promise to win them back.
bool mostly_waits_for_computing(const Profile& profile) {
  constexpr double least_ideal_time = 0.9;
  constexpr double least_overstatement = 0.2;
  const RankLoad& slowest = *std::ranges::max_element(profile.times(), {}, &RankLoad::working_seconds);
  const double ideal = ideal_share(*profile.sample);
  return ideal >= least_ideal_time &&
         slowest.working_seconds() < (ideal - least_overstatement) * slowest.wall_seconds;
}

bool was_on_these_hosts(std::span<const RankLoad> loads, const Machine& machine, const Placement& placement) {
  return std::ranges::all_of(loads, [&](const RankLoad& load) {
    return host_key(load.host) == host_key(machine.host_name(placement[load.rank.value]));
  });
}

}  // namespace

LaterRuns later_runs_of(std::span<const MeasuredRun> runs, const std::string& id, std::uint32_t nodes) {
  constexpr std::size_t most_runs = 8;
  constexpr double like_work = 0.1;
  const auto recorded = std::ranges::find(runs, id, &MeasuredRun::id);
  LaterRuns later;
  if (recorded == runs.end() || recorded->was_mapped || recorded->nodes != nodes ||
      recorded->mpi_seconds <= 0)
    return later;
  for (auto run = runs.end(); --run != recorded;) {
    std::vector<double>& times = run->was_mapped ? later.mapped : later.as_typed;
    if (run->has_failed || run->hardware != recorded->hardware || times.size() == most_runs ||
        std::abs(run->volume - recorded->volume) >= like_work * recorded->volume)
      continue;
    // More or less computing, as with another input, says nothing of the network.
    const double in_mpi = (run->mpi_seconds - run->computing_seconds) * recorded->volume / run->volume;
    times.push_back((recorded->computing_seconds + in_mpi) / recorded->mpi_seconds);
  }
  return later;
}

bool can_afford_replay(const Profile& profile, std::optional<double> time_limit) {
  constexpr double seconds_for_a_step = 1e-6;
  constexpr double always_affordable = 0.5;
  if (!time_limit || !profile.sample) return true;
  double seconds = 0;
  for (const Stretch& stretch : *profile.sample)
    seconds += seconds_for_a_step * static_cast<double>(stretch.steps.size());
  return seconds <= std::max(always_affordable, *time_limit / 2);
}

std::shared_ptr<const LearnedRun> learn_from_profile(const JobLayout& layout, int threads) {
  const Profile& profile = layout.profile;
  if (!profile.sample || has_untimed_part(profile.traffic) || !can_predict_on(layout.machine) ||
      !stands_for_run(*profile.sample, profile.times()))
    return nullptr;
  std::shared_ptr<LearnedRun> learned;
  if (const std::optional<Placement> recorded = as_recorded(layout)) {
    with_threads(threads, [&] {
      learned = std::make_shared<LearnedRun>(
          profile.sample, Placed{layout.machine, *recorded},
          waited_for_cpus(profile.times()) ? CpuSupply::scarce : CpuSupply::enough);
    });
    if (!was_on_these_hosts(profile.times(), layout.machine, *recorded)) learned->doubt_the_switches();
  } else if (gives_rates(LinkMap(layout.machine), layout.machine) || mostly_waits_for_computing(profile)) {
    learned = std::make_shared<LearnedRun>(profile.sample, layout.machine);
  } else {
    return nullptr;
  }
  learned->add_unsampled(profile.traffic,
                         std::ranges::max(profile.times(), {}, &RankLoad::wall_seconds).wall_seconds);
  return learned;
}

}  // namespace rankfit
