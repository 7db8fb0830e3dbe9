#include <fmt/format.h>

#include "core/parameter.hpp"
#include "core/text.hpp"
#include "emitters/launcher_queries.hpp"
#include "planner/layout/layout_steps.hpp"
#include "planner/layout/rank_gpus.hpp"
#include "planner/layout/recorded_placement.hpp"
#include "topology/allocation/allocation.hpp"

namespace rankfit {
namespace {

/// To Hydra a host's slots are only its turn, and srun may start more tasks than its job has asked for.
std::vector<std::uint32_t> room_for_launcher(const LayoutSteps& steps, const DefaultPolicy& policy,
                                             std::uint32_t ranks) {
  const Machine& machine = steps.machine();
  std::vector<std::uint32_t> room = steps.room();
  if (!policy.wraps_around() && (policy.distribution != Distribution::even || ranks <= machine.slots()))
    return room;
  for (std::uint32_t host = 0; host < room.size(); ++host) {
    // A host that Hydra overfills must show, and not pass its ranks on to the others.
    room[host] = policy.wraps_around() && !steps.has_given_cores()
                     ? max_ranks
                     : machine.node_of(host).core_count() / machine.parts().cores_per_rank;
  }
  return room;
}

/// A site may have Slurm count cores as its CPUs, though they have hardware threads.
bool slurm_counts_cores(const MachineParts& parts) {
  const std::optional<Allocation> allocation = present_allocation();
  if (!allocation || allocation->cpus.empty()) return false;
  const Host& host = parts.hosts.front();
  const Node& node = parts.nodes[host.node];
  return node.core_count() < node.cpu_count() &&
         allocation->cpus[HostIndex(allocation->hosts).find(host.name, host.where)] == node.core_count();
}

void refuse_squeezed_threads(const Machine& machine, const RankThreads& threads) {
  if (machine.parts().cores_per_rank > 1 ||
      threads.known <= machine.parts().nodes.front().cores.front().cpus.size())
    return;
  throw InputError(
      {"the launch line"},
      fmt::format("a rank has {} threads, and binding would squeeze them onto one core", threads.known),
      fmt::format("start fewer ranks on a host, or give {}", Parameter::cores_per_rank));
}

/// What a site's settings make of the launch line, if the profiled run had a like one and like hosts.
std::optional<Placement> as_recorded(const Profile& profile, const StartingJob& job,
                                     const LaunchOptions& line, const Machine& machine,
                                     const Placement& expected) {
  const RecordedJob recorded = recorded_job(profile);
  const Format* format = own_format(recorded);
  if (!shows_default(profile, job.ranks) || format != own_format(job) ||
      launch_options_of(recorded).mapping_options != line.mapping_options)
    return std::nullopt;
  std::vector<std::uint32_t> hosts;
  std::vector<bool> is_listed(machine.hosts().size(), false);
  for (const std::uint32_t host : hosts_of(machine, expected)) {
    if (!is_listed[host]) is_listed[hosts.emplace_back(host)] = true;
  }
  const auto host_of = recorded_hosts_as(profile.loads, hosts);
  if (!host_of) return std::nullopt;
  std::vector<std::uint32_t> counts(machine.hosts().size(), 0);
  for (const std::uint32_t host : *host_of) ++counts[host];
  // Today's host file knows better than the profile's, which is gone.
  if (counts != machine.ranks_per_host(expected) ||
      (line.names_hosts() && *host_of != hosts_of(machine, expected)))
    return std::nullopt;
  return recorded_placement(profile.loads, *host_of, machine, expected);
}

}  // namespace

JobLayout lay_out_starting(const StartingJob& job, Profile profile, MachineParts parts,
                           const PlanOptions& options) {
  const Format& format = *own_format(job);
  const DefaultPolicy policy = format.launcher->policy(job);
  LaunchOptions line = launch_options_of(job);
  if (policy.grants_cpus && !line.cores_per_rank && slurm_counts_cores(parts))
    line.cores_per_rank = line.cpus_per_rank;
  parts.fills_in_slot_order = false;
  parts.spreads_over_packages = true;
  LayoutSteps steps(std::move(parts), job.ranks, line, options,
                    {{"the launch line"}, "ranks that share cores cannot be placed"});

  const RankThreads threads = steps.has_given_cores() ? RankThreads() : threads_of(job, profile, line);
  const auto hosts =
      distribute(steps.machine(), room_for_launcher(steps, policy, job.ranks), job.ranks, policy, line);
  if (!hosts) steps.refuse_for_lack_of_room();
  steps.cut_slots_for(*hosts, threads);
  refuse_squeezed_threads(steps.machine(), threads);

  Baseline baseline = steps.launcher_default(*format.launcher, policy, *hosts);
  if (const std::string choices = printable(shell_line(line.mapping_options)); !choices.empty()) {
    baseline.origin += " with " + choices;
    if (!line.conflict.empty())
      baseline.notes.push_back(
          fmt::format("the launch line had '{}', which the default here may not follow in full", choices));
  }
  if (auto recorded = as_recorded(profile, job, line, steps.machine(), baseline.placement))
    adopt_recorded(baseline, std::move(*recorded), line.mapping_options);
  return with_gpus({std::move(profile), job, line, format, steps.take_machine(), std::move(baseline),
                    Delivery::by_binding},
                   options);
}

}  // namespace rankfit
