#include <fmt/format.h>

#include <algorithm>

#include "core/parameter.hpp"
#include "core/text.hpp"
#include "emitters/launcher_queries.hpp"
#include "planner/discovery/machine_choice.hpp"
#include "planner/layout/layout_steps.hpp"
#include "planner/layout/rank_gpus.hpp"
#include "planner/layout/recorded_placement.hpp"
#include "topology/allocation/allocation.hpp"

namespace rankfit {
namespace {

std::string unfollowed_note(const LaunchOptions& line, std::string_view how) {
  return fmt::format("the profiled run had '{}', which {}", printable(shell_line(line.mapping_options)), how);
}

Baseline in_slot_order(const LayoutSteps& steps, const RecordedJob& job, const LaunchOptions& line) {
  if (job.ranks > steps.machine().slots()) steps.refuse_for_lack_of_room();
  Baseline baseline{{}, "rank i on slot i", {}};
  for (std::uint32_t rank = 0; rank < job.ranks; ++rank) baseline.placement.emplace_back(rank);
  if (!line.mapping_options.empty())
    baseline.notes.push_back(unfollowed_note(line, "neither placement here follows"));
  return baseline;
}

/// The profile shows what a site's settings make of the line. Nothing if its ranks do not fit this machine.
std::optional<LayoutSteps::HostOfRank> hosts_as_recorded(const LayoutSteps& steps, const Profile& profile,
                                                         const PlanOptions& options) {
  const bool are_chosen = options.machine.hosts || present_allocation();
  auto hosts =
      recorded_hosts_on(profile.loads, steps.machine(), are_chosen ? HostCount::chosen : HostCount::any);
  std::vector<std::uint32_t> room = steps.room();
  return hosts && std::ranges::all_of(*hosts, [&](std::uint32_t host) { return room[host]-- > 0; })
             ? hosts
             : std::nullopt;
}

Baseline by_launcher(LayoutSteps& steps, const Profile& profile, const RecordedJob& job,
                     const LaunchOptions& line, const PlanOptions& options, const Launcher& launcher) {
  const DefaultPolicy policy = launcher.policy(job);
  const RankThreads threads = steps.has_given_cores() ? RankThreads() : threads_of(job, profile);
  steps.spread_out_for(threads.known);
  const bool has_options = !line.mapping_options.empty();
  const bool wants_another_default =
      options.baseline_format != nullptr && options.baseline_format != own_format(job) && !has_options;
  if (const auto hosts = shows_default(profile, job.ranks) && !wants_another_default
                             ? hosts_as_recorded(steps, profile, options)
                             : std::nullopt) {
    const auto usual = distribute(steps.machine(), steps.room(), job.ranks, policy, line);
    steps.cut_slots_for(*hosts, threads);
    Baseline baseline = steps.launcher_default(launcher, policy, *hosts);
    if (hosts != usual) baseline.origin = "the profiled run's";
    adopt_recorded(baseline, recorded_placement(profile.loads, *hosts, steps.machine(), baseline.placement),
                   line.mapping_options);
    return baseline;
  }

  auto hosts = distribute(steps.machine(), steps.room(), job.ranks, policy, line);
  const bool follows_line = hosts.has_value();
  if (!follows_line) hosts = distribute(steps.machine(), steps.room(), job.ranks, policy, {});
  if (!hosts) steps.refuse_for_lack_of_room();
  steps.cut_slots_for(*hosts, threads);
  Baseline baseline = steps.launcher_default(launcher, policy, *hosts);
  if (has_options && follows_line) baseline.origin += " with " + printable(shell_line(line.mapping_options));
  if (has_options && (!follows_line || !line.conflict.empty()))
    baseline.notes.push_back(unfollowed_note(
        line, follows_line ? "the default here may not follow in full" : "neither placement here follows"));
  return baseline;
}

}  // namespace

RecordedJob recorded_job(const Profile& profile) {
  return {profile.traffic.ranks, profile.launch,
          profile.program.empty() ? Command{"./your-program"} : profile.program, profile.library()};
}

const Format& baseline_format(const RecordedJob& job, const PlanOptions& options, const Format* chosen) {
  if (options.baseline_format != nullptr) return *options.baseline_format;
  if (chosen != nullptr && chosen->launcher != nullptr) return *chosen;
  const Format& usual = default_format(job);
  const Format* own = own_format(job);
  return own != nullptr && !usual.launcher->can_start(job.library) ? *own : usual;
}

JobLayout lay_out_recorded(Profile profile, const std::string& input, const PlanOptions& options,
                           const Format* format) {
  const RecordedJob job = recorded_job(profile);
  const LaunchOptions line = launch_options_of(job);
  LayoutSteps steps(parts_of(choose_machine(options, profile)), job.ranks, line, options,
                    {{input},
                     fmt::format("describe the job's machine with {} and {}, {} or {}", Parameter::node,
                                 Parameter::hosts, Parameter::hierarchy, Parameter::machine)});
  Baseline baseline =
      steps.machine().parts().fills_in_slot_order
          ? in_slot_order(steps, job, line)
          : by_launcher(steps, profile, job, line, options, *baseline_format(job, options, format).launcher);
  return with_gpus({std::move(profile), job, line, format != nullptr ? *format : default_format(job),
                    steps.take_machine(), std::move(baseline), Delivery::with_bind_table},
                   options);
}

}  // namespace rankfit
