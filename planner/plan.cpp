#include "planner/plan.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <chrono>

#include "core/gpu_traffic.hpp"
#include "core/parallel.hpp"
#include "core/parameter.hpp"
#include "core/text.hpp"
#include "planner/evidence/flaws.hpp"
#include "planner/job_constraints.hpp"
#include "planner/learning.hpp"
#include "planner/store/placement_cache.hpp"

namespace rankfit {
namespace {

Search search_for(const SearchOptions& options) {
  Search search{options.seed, options.effort, std::nullopt};
  if (options.time_limit)
    search.deadline =
        options.start.value_or(std::chrono::steady_clock::now()) +
        std::chrono::ceil<std::chrono::microseconds>(std::chrono::duration<double>(*options.time_limit));
  return search;
}

Objective objective_for(const Machine& machine, std::optional<Objective> chosen) {
  const std::vector<Objective> objectives = objectives_of(machine);
  if (chosen && std::ranges::count(objectives, *chosen) == 0)
    throw InputError({name_of(Parameter::objective)}, "a distance matrix has no links to predict a time for",
                     "use 'distance', or describe the network in a machine file");
  return chosen.value_or(objectives.front());
}

MapRequest request_on(const Machine& machine, const JobLayout& layout, const PlanOptions& options,
                      Constraints constraints) {
  return {.traffic = layout.profile.traffic,
          .machine = machine,
          .baseline = layout.baseline.placement,
          .chain = options.search.chain,
          .search = search_for(options.search),
          .threads = options.search.threads,
          .constraints = std::move(constraints),
          .objective = objective_for(layout.machine, options.search.objective),
          .loads = layout.profile.times()};
}

Verdict verdict_for(const JobLayout& layout, const Plan& plan) {
  const Profile& profile = layout.profile;
  for (const Unrecorded& missing : profile.unrecorded) {
    if (missing.gap && rules_out_mapping(*missing.gap)) return {false, "the profile lacks " + missing.text};
  }
  if (const std::optional<std::string> tie = tie_to_hosts(profile)) return {false, *tie};
  const auto cut_short = static_cast<std::uint32_t>(
      std::ranges::count_if(profile.snapshot_coverage, [](double coverage) { return coverage < 0.5; }));
  return judge(plan.mapping.baseline_metrics, plan.mapping.metrics,
               {profile.times(), profile.missing_ranks + cut_short,
                layout.keeps_slots() ? max_cpus_per_node : layout.machine.parts().cores_per_rank,
                plan.prediction ? &*plan.prediction : nullptr, has_untimed_part(profile.traffic),
                plan.mapping.was_cut_short});
}

}  // namespace

Plan make_plan(const JobLayout& layout, const PlanOptions& options, const PlanExtras& extras) {
  const MapRequest as_given = request_for(layout, options);
  const bool may_learn =
      as_given.objective == Objective::time && can_afford_replay(layout.profile, options.search.time_limit);
  // A mapper of the user's own may have changed since the last search.
  std::optional<PlacementCache> cache;
  if (extras.cache && as_given.chain.program.empty())
    cache.emplace(extras.cache->store, as_given, may_learn, options.search.time_limit.value_or(HUGE_VAL));
  std::optional<Mapping> cached = cache && extras.cache->is_read ? cache->load() : std::nullopt;

  const auto start = std::chrono::steady_clock::now();
  const bool has_nothing_to_judge = cached && cached->placement == layout.baseline.placement;
  const std::shared_ptr<const LearnedRun> learned =
      may_learn && !has_nothing_to_judge ? learn_from_profile(layout, options.search.threads) : nullptr;
  const auto learning = std::chrono::steady_clock::now() - start;
  const bool is_guided = learned && learned->can_guide_search();
  const std::optional<Machine> at_learned_speeds =
      is_guided ? std::optional(layout.machine.with_speeds(learned->speeds_of(layout.machine)))
                : std::nullopt;
  MapRequest request = request_on(at_learned_speeds ? *at_learned_speeds : layout.machine, layout, options,
                                  as_given.constraints);
  if (is_guided) {
    request.replay = {[&](const Placement& placement) {
                        return learned->time_of({layout.machine, placement});
                      },
                      learned->ideal_time(), &learned->turns()};
  }
  request.wants_lower_bound = extras.wants_lower_bound;
  if (learned && request.search.deadline) {
    // The replays after the search take about as long as the learning before it. A short search keeps its
    // time.
    const std::chrono::steady_clock::duration replays = options.search.start ? learning : 2 * learning;
    if (replays > std::chrono::milliseconds(200)) *request.search.deadline -= replays;
  }
  Plan plan{cached ? std::move(*cached) : find_mapping(request),
            request.objective,
            std::nullopt,
            {},
            cached.has_value(),
            learned};
  if (cache && extras.cache->is_written && !plan.is_cached) cache->save(plan.mapping);

  const Placed mapped{layout.machine, plan.mapping.placement};
  // The search keeps to the recording's speeds, so that its result can be cached.
  if (learned && !(extras.later_runs.as_typed.empty() && extras.later_runs.mapped.empty()))
    plan.learned = std::make_shared<LearnedRun>(
        learned->corrected(extras.later_runs, {layout.machine, layout.baseline.placement}, mapped));
  if (plan.objective == Objective::time)
    with_threads(options.search.threads,
                 [&] { plan.prediction = prediction_for(layout, mapped, plan.learned.get()); });
  plan.verdict = verdict_for(layout, plan);
  if (const auto frozen =
          std::ranges::count(request.constraints.frozen_hosts(layout.machine, request.baseline), true))
    plan.notes.push_back(fmt::format(
        "for {}, all ranks of {} stay in place, since the order of a host's ranks decides their cores",
        Parameter::pin, counted(frozen, "host")));
  if (request.constraints.keeps_hosts_whole)
    plan.notes.emplace_back(
        "the ranks of each host stay together, since the profile may lack NCCL operations among them");
  return plan;
}

MapRequest request_for(const JobLayout& layout, const PlanOptions& options) {
  return request_on(layout.machine, layout, options, constraints_for(layout, options));
}

std::vector<Objective> objectives_of(const Machine& machine) {
  if (!can_predict_on(machine)) return {Objective::distance};
  if (machine.parts().prefers_distance) return {Objective::distance, Objective::time};
  return {Objective::time, Objective::distance};
}

std::optional<Prediction> prediction_for(const JobLayout& layout, Placed placed, const LearnedRun* learned) {
  if (!can_predict_on(layout.machine)) return std::nullopt;
  return predict(layout.profile.traffic, layout.profile.times(), {layout.machine, layout.baseline.placement},
                 placed, learned);
}

std::vector<std::string> device_notes(const Machine& machine, DeviceChoice devices) {
  std::vector<std::string> notes;
  const auto check = [&](std::vector<Device> Node::*kind, std::string_view name) {
    const auto has_one = [&](const Node& node) {
      return std::ranges::any_of(node.*kind, [](const Device& device) { return !device.settings.empty(); });
    };
    if (!std::ranges::all_of(machine.parts().nodes, has_one))
      notes.push_back(
          fmt::format("a node has no {} that rankfit knows of, so its ranks are given none; {} takes the "
                      "output of lstopo",
                      name, Parameter::node));
  };
  if (devices.gpu) check(&Node::gpus, "GPU");
  if (devices.nic) check(&Node::nics, "fast network adapter");
  return notes;
}

}  // namespace rankfit
