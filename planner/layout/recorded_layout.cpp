#include <fmt/format.h>

#include "core/parameter.hpp"
#include "core/text.hpp"
#include "emitters/launcher_queries.hpp"
#include "planner/discovery/machine_choice.hpp"
#include "planner/layout/layout_steps.hpp"
#include "planner/layout/recorded_placement.hpp"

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

Baseline by_launcher(LayoutSteps& steps, const Profile& profile, const RecordedJob& job,
                     const LaunchOptions& line, const Launcher& launcher) {
  DefaultPolicy policy = launcher.policy(job);
  policy.starts_on_own_host = false;  // the job need not be started here
  const RankThreads threads = steps.has_given_cores() ? RankThreads() : threads_of(job, profile);
  steps.spread_out_for(threads.known);
  auto hosts = distribute(steps.machine(), steps.room(), job.ranks, policy, line);
  const bool follows_line = hosts.has_value();
  if (!follows_line) hosts = distribute(steps.machine(), steps.room(), job.ranks, policy, {});
  if (!hosts) steps.refuse_for_lack_of_room();
  steps.cut_slots_for(*hosts, threads);

  Baseline baseline = steps.launcher_default(launcher, policy, *hosts);
  const bool has_options = !line.mapping_options.empty();
  if (has_options && follows_line) baseline.origin += " with " + printable(shell_line(line.mapping_options));
  if (has_options && (!follows_line || !line.conflict.empty()))
    baseline.notes.push_back(unfollowed_note(
        line, follows_line ? "the default here may not follow in full" : "neither placement here follows"));

  // The profile shows what a site's settings make of the line. Another launcher's bare default says nothing
  // of this one's.
  const Format* own = own_format(job);
  if (!shows_default(profile, job.ranks) || (own != nullptr && own->launcher != &launcher && !has_options))
    return baseline;
  if (auto recorded = recorded_placement(profile.loads, steps.machine(), steps.machine().launch_order(),
                                         HostMatch::by_name, baseline.placement))
    adopt_recorded(baseline, std::move(*recorded), line.mapping_options);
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
          : by_launcher(steps, profile, job, line, *baseline_format(job, options, format).launcher);
  return {std::move(profile),
          job,
          line,
          format != nullptr ? *format : default_format(job),
          steps.take_machine(),
          std::move(baseline),
          Delivery::with_bind_table};
}

}  // namespace rankfit
