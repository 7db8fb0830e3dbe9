#include "planner/plan.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "cli/input.hpp"
#include "core/text.hpp"

namespace rankfit {

MapTask MapTask::of_profile(Profile profile, const std::string& input, const MachineOptions& machine,
                            const JobOptions& job, const Format* chosen_format) {
  const Job profiled = job_of(profile);
  return {
      job.stage(parts_of(machine.description(profile, profiled)), profile, profiled, chosen_format, input),
      std::move(profile), profiled, chosen_format != nullptr ? *chosen_format : usual_format(profiled)};
}

MapRequest MapTask::request(const Chain& chain, const Search& search, const SearchOptions& options,
                            bool has_wrapper) const {
  MapRequest request{profile.traffic, machine, baseline.placement, chain, search, options.threads(), {}};
  // A bare matrix or hierarchy poses an abstract problem, in which every slot is as good as any other.
  const bool is_abstract = !job.starts_now && (profile.loads.empty() || machine.parts().fills_in_slot_order);
  request.may_pack = (options.may_pack() || is_abstract) && format.holds != Format::Holds::order;
  request.objective = options.objective_on(machine);
  request.loads = profile.loads;
  request.pinned = options.pinned(job.ranks);
  if (!profile.loads.empty()) request.peak_memory.resize(job.ranks);
  for (const RankLoad& load : profile.loads) request.peak_memory[load.rank.value] = load.peak_memory_bytes;
  if (format.holds == Format::Holds::hosts && !has_wrapper) {
    request.as_launched = [this](const Placement& placement) {
      return bound_by_launcher(machine, hosts_of(machine, placement), format.launcher->policy(job).binding);
    };
  }
  if (format.holds == Format::Holds::order) {
    request.as_launched = [this, filled = machine.limited_to(machine.ranks_per_host(baseline.placement))](
                              const Placement& placement) {
      return machine.carried_from(filled, filled.carried_from(machine, placement));
    };
  }
  return request;
}

std::optional<Prediction> MapTask::predict(const Machine& reach, const Placement& placement) const {
  if (machine.distance_matrix() != nullptr) return std::nullopt;
  return rankfit::predict(profile.traffic, profile.loads, {machine, baseline.placement}, {reach, placement});
}

MapTask::Judgement MapTask::judge(const MapRequest& request, const Mapping& mapping) const {
  const auto cut_short = static_cast<std::uint32_t>(
      std::ranges::count_if(profile.snapshot_coverage, [](double coverage) { return coverage < 0.5; }));
  const std::optional<Prediction> prediction =
      request.objective == Objective::time ? predict(machine, mapping.placement) : std::nullopt;
  return {prediction, rankfit::judge(mapping.baseline_metrics, mapping.metrics,
                                     {profile.loads, profile.missing_ranks + cut_short,
                                      machine.parts().cores_per_rank, prediction ? &*prediction : nullptr})};
}

std::vector<Argument> device_arguments(DeviceChoice& devices) {
  return {{"--gpu", "", "Give each rank its nearest GPU, and no other", &devices.gpu},
          {"--nic", "", "Give each rank its nearest network adapter, and no other", &devices.nic}};
}

std::vector<std::string> device_notes(const Machine& machine, DeviceChoice devices) {
  std::vector<std::string> notes;
  const auto check = [&](std::vector<Device> Node::*kind, std::string_view name) {
    const auto has_one = [&](const Node& node) {
      return std::ranges::any_of(node.*kind, [](const Device& device) { return !device.settings.empty(); });
    };
    if (!std::ranges::all_of(machine.parts().nodes, has_one))
      notes.push_back(
          fmt::format("a node has no {} that rankfit knows of, so its ranks are given none; --node takes the "
                      "output of lstopo",
                      name));
  };
  if (devices.gpu) check(&Node::gpus, "GPU");
  if (devices.nic) check(&Node::nics, "fast network adapter");
  return notes;
}

std::vector<Argument> MapOptions::arguments() {
  return machine.after(job.after(search.after(input.before(
      {{"--format", "NAME", choices(formats()) + "; by default the batch system's, else openmpi", &format},
       {"--heuristic", "NAME", heuristics_help(), &heuristic}}))));
}

const Format* MapOptions::chosen_format() const {
  return format ? &find_by_name(formats(), *format, "format", {"--format"}) : nullptr;
}

}  // namespace rankfit
