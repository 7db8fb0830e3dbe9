#include "planner/recommendation.hpp"

#include <fmt/ranges.h>

#include <map>

#include "core/parallel.hpp"
#include "core/parameter.hpp"
#include "planner/eligibility.hpp"
#include "planner/placement_files.hpp"
#include "profiler/format/input.hpp"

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

}  // namespace

Recommendation recommend(const Profile& profile, const std::string& input, const PlanOptions& options) {
  const RecordedJob job = recorded_job(profile);
  const Format* own = own_format(job);
  const Format& format = baseline_format(job, options, own);
  JobLayout layout = lay_out_recorded(profile, input, options, &format);

  const bool suits_run = &format == (job.launch.empty() ? &fallback_format() : own) &&
                         !layout.machine.parts().host_names_are_made_up;
  std::optional<std::string> obstacle =
      suits_run ? foreseeable_obstacle(layout, options.machine) : std::nullopt;
  layout.delivery = suits_run && !obstacle ? Delivery::by_run
                                           : delivery_by_files(layout, options.devices, Destination::file);
  Plan plan = make_plan(layout, options);
  return {std::move(layout), std::move(plan), std::move(obstacle)};
}

std::optional<double> predicted_speedup_of(const std::string& profile_path) try {
  const Profile profile = read_input(profile_path);
  if (profile.loads.empty()) return std::nullopt;
  PlanOptions options{
      .search = {.time_limit = 0.5, .threads = default_threads(), .pinned = std::vector<std::uint32_t>{0}}};
  options.machine.hosts = {hosts_with_ranks(profile, {profile_path}), {profile_path}};
  options.machine.may_reach_hosts = false;
  const Plan plan = recommend(profile, profile_path, options).plan;
  if (!plan.prediction || (!plan.verdict.use_it && plan.mapping.was_cut_short)) return std::nullopt;
  return plan.verdict.use_it ? plan.prediction->change.speedup() : 1;
} catch (const InputError&) {
  return std::nullopt;
}

}  // namespace rankfit
