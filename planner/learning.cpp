#include "planner/learning.hpp"

#include <algorithm>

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

}  // namespace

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
  if (!profile.sample || !can_predict_on(layout.machine) || !stands_for_run(*profile.sample, profile.times()))
    return nullptr;
  if (const std::optional<Placement> recorded = as_recorded(layout)) {
    std::shared_ptr<const LearnedRun> learned;
    with_threads(threads, [&] {
      learned = std::make_shared<LearnedRun>(
          profile.sample, Placed{layout.machine, *recorded},
          waited_for_cpus(profile.times()) ? CpuSupply::scarce : CpuSupply::enough);
    });
    return learned;
  }
  return gives_rates(LinkMap(layout.machine), layout.machine)
             ? std::make_shared<LearnedRun>(profile.sample, layout.machine)
             : nullptr;
}

}  // namespace rankfit
