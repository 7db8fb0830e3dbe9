#include "planner/recommendation.hpp"

#include <fmt/ranges.h>

#include <algorithm>
#include <map>

#include "core/parallel.hpp"
#include "core/parameter.hpp"
#include "emitters/launcher_queries.hpp"
#include "planner/discovery/machine_choice.hpp"
#include "planner/eligibility.hpp"
#include "planner/layout/layout_steps.hpp"
#include "planner/placement_files.hpp"
#include "planner/run/doubts.hpp"
#include "profiler/format/input.hpp"
#include "topology/allocation/allocation.hpp"

namespace rankfit {
namespace {

std::vector<Host> hosts_with_ranks(const Profile& profile, const Where& where) {
  std::vector<std::string> names;
  std::map<std::string, int> ranks;
  for (const RankLoad& load : profile.loads) {
    if (ranks[load.host]++ == 0) names.push_back(load.host);
  }
  for (std::string& name : names) name += fmt::format(":{}", ranks[name]);
  return parse_hosts(fmt::to_string(fmt::join(names, ",")), where);
}

/// Nothing if the options are about another machine than that of the profile.
std::optional<JobLayout> on_recorded_slots(const Profile& profile, const LaunchOptions& line,
                                           const PlanOptions& options, Delivery delivery) try {
  const MachineOptions& machine = options.machine;
  const RecordedJob job = recorded_job(profile);
  const auto is_on_first_host = [&](const RankLoad& load) { return load.host == profile.loads.front().host; };
  if (!shows_default(profile, job.ranks) || options.baseline_format != nullptr || machine.hosts ||
      machine.hierarchy ||
      (std::ranges::all_of(profile.loads, is_on_first_host) &&
       (machine.describes_anything() || present_allocation())))
    return std::nullopt;
  return lay_out_processes(job, line, profile, {recorded_processes(profile), "the profile"}, options,
                           delivery);
} catch (const InputError&) {
  return std::nullopt;  // the network lacks its hosts
}

}  // namespace

Recommendation recommend(const Profile& profile, const std::string& input, const PlanOptions& options) {
  const RecordedJob job = recorded_job(profile);
  const LaunchOptions line = launch_options_of(job);
  const Format* own = own_format(job);
  const bool binds = options.chooses_cores() || sends_job_elsewhere(options.machine, line);
  const std::optional<Doubt> doubt = binds ? std::nullopt : doubt_about_line(job, line, profile);
  // The program may just be out of sight from here.
  const bool renumbers = !binds && (!doubt || doubt->kind == Doubt::Kind::unseen);
  const Delivery by_run = binds       ? Delivery::by_binding
                          : renumbers ? Delivery::by_renumbering
                                      : Delivery::by_reordering;
  std::optional<std::string> obstacle = profile_obstacle(profile);
  if (!obstacle && by_run == Delivery::by_reordering) obstacle = reordering_obstacle(line);

  if (auto layout = binds || obstacle ? std::nullopt : on_recorded_slots(profile, line, options, by_run)) {
    Plan plan = make_plan(*layout, options);
    return {std::move(*layout), std::move(plan), std::nullopt};
  }
  const Format& format = baseline_format(job, options, own);
  JobLayout layout = lay_out_recorded(profile, input, options, &format);
  const bool is_own = &format == (job.launch.empty() ? &fallback_format() : own) ||
                      (renumbers && own == nullptr && options.baseline_format == nullptr);
  const bool suits_run = is_own && !layout.machine.parts().host_names_are_made_up;
  if (!obstacle) obstacle = foreseeable_obstacle(layout, options.machine, by_run);
  if (!suits_run) obstacle.reset();
  layout.delivery =
      suits_run && !obstacle ? by_run : delivery_by_files(layout, options.devices, Destination::file);
  Plan plan = make_plan(layout, options);
  return {std::move(layout), std::move(plan), std::move(obstacle)};
}

std::optional<double> predicted_speedup_of(const std::string& profile_path) try {
  const Profile profile = read_input(profile_path, {}, {.wants_events = true});
  if (profile.loads.empty()) return std::nullopt;
  PlanOptions options{
      .search = {.time_limit = 0.5, .threads = default_threads(), .pinned = std::vector<std::uint32_t>{0}}};
  if (profile.was_mapped) options.machine.hosts = {hosts_with_ranks(profile, {profile_path}), {profile_path}};
  options.machine.may_reach_hosts = false;
  const Plan plan = recommend(profile, profile_path, options).plan;
  if (!plan.prediction || (!plan.verdict.use_it && plan.mapping.was_cut_short)) return std::nullopt;
  const PredictedChange& change = plan.prediction->change;
  return plan.verdict.use_it ? change.speedup().value_or(1 / (1 + change.best)) : 1;
} catch (const InputError&) {
  return std::nullopt;
}

}  // namespace rankfit
