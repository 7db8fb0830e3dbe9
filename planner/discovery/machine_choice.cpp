#include "planner/discovery/machine_choice.hpp"

#include <fmt/ranges.h>

#include <algorithm>
#include <map>
#include <set>
#include <unordered_set>

#include "core/parameter.hpp"
#include "core/process/environment.hpp"
#include "emitters/launcher_queries.hpp"
#include "planner/discovery/discovery.hpp"
#include "planner/discovery/job_hosts.hpp"
#include "planner/discovery/process_nodes.hpp"
#include "topology/machine_file.hpp"
#include "topology/node/hwloc_node.hpp"

namespace rankfit {
namespace {

std::vector<Host> hosts_named(const std::vector<std::string>& names, const Where& where) {
  return parse_hosts(fmt::to_string(fmt::join(names, ",")), where);
}

/// Those of a profiled run that was not on this host alone.
std::vector<std::string> recorded_hosts(const Profile& profile) {
  std::vector<std::string> names;
  std::set<std::string> seen;
  for (const RankLoad& load : profile.loads) {
    if (seen.insert(host_key(load.host)).second) names.push_back(load.host);
  }
  return !std::ranges::all_of(names, is_this_host) && profile.missing_ranks == 0 ? names
                                                                                 : std::vector<std::string>();
}

void take_hosts(MachineDescription& description, std::vector<Host> hosts, std::string origin) {
  description.hosts = std::move(hosts);
  description.has_default_hosts = false;
  description.origins.hosts = std::move(origin);
}

void take_allocated_hosts(MachineDescription& description, const Allocation& allocation) {
  take_hosts(description, allocation.hosts, fmt::format("the {} job", name_of(allocation.system)));
}

void take_this_host(MachineDescription& description) {
  take_hosts(description, hosts_named({this_host_name()}, {"this host"}), "this host");
  description.origins.is_this_host_alone = true;
}

/// The machine file, and over it all options but the hosts.
MachineDescription stated_machine(const MachineOptions& options) {
  const bool is_abstract = options.hierarchy || options.distance_matrix;
  const std::optional<std::string> file =
      options.machine_file || !options.uses_site || is_abstract ? options.machine_file : site_machine_file();
  if (options.partition && !file)
    throw InputError({name_of(Parameter::partition)}, "there is no machine file",
                     fmt::format("give one with {} or RANKFIT_MACHINE", Parameter::machine));
  MachineDescription description = file ? read_machine_file(*file, options.partition) : MachineDescription{};
  if (!options.machine_file && description.hierarchy && description.hosts) description.unfold_hierarchy();

  if (is_abstract) description.network.reset();
  if (is_abstract || options.node) {
    description.hierarchy = options.hierarchy;
    description.nodes = {};
  }
  if (options.distance_matrix) {
    if (!options.hierarchy && !options.node) description.distances.reset();
    description.speeds = {};
    description.distance_matrix = options.distance_matrix;
  }
  if (options.node) {
    description.nodes.set_default(options.node->value);
    description.origins.nodes = options.node->where.source;
    if (!options.machine_file) description.distances.reset();  // the site's are for its own node's levels
  }
  if (options.network) {
    description.network = options.network;
    description.origins.network = description.network->source;
  }
  if (options.distances) description.distances = options.distances;
  description.speeds.replace_with(options.speeds);
  description.prefers_distance = options.hierarchy.has_value();
  return description;
}

/// Returns whether the hosts are now those that the user has named, and not just a site's or a default list.
bool take_named_hosts(MachineDescription& description, const MachineOptions& options) {
  if (options.hosts) take_hosts(description, options.hosts->value, options.hosts->where.source);
  return options.hosts || (description.hosts && options.machine_file && !description.has_default_hosts);
}

/// For a job that has no allocation, and whose hosts nobody has named.
void guess_hosts(MachineDescription& description, const Profile& profile) {
  if (description.network && !description.network->is_flat())
    return take_hosts(description, hosts_named(description.network->hosts(), {description.network->source}),
                      "the network");
  const std::vector<std::string> names = description.nodes.empty() && profile.node_xml.empty()
                                             ? std::vector<std::string>()
                                             : recorded_hosts(profile);
  if (names.empty()) return take_this_host(description);
  take_hosts(description, hosts_named(names, {"the profile"}), "the profile");
}

/// Hosts that the launch line lacks must not change its number of ranks, nor a stored list move a local job.
bool may_send_elsewhere(const LaunchOptions& line, const MachineOptions& options) {
  return line.ranks &&
         (options.hosts || (*line.ranks > node_of_this_host().cpu_count() && !line.oversubscribes));
}

/// A job on this host alone, such as a login node, is not on the compute nodes of a file.
void forget_compute_nodes(MachineDescription& description, const MachineOptions& options) {
  if (options.machine_file && !description.hosts) return;
  if (!options.node) description.nodes = {}, description.origins.nodes.clear();
  if (!options.network) description.network.reset();
  if (!options.distances) description.distances.reset();
}

/// Returns whether the allocation has all of these hosts.
bool take_allocated_memory(std::vector<Host>& hosts, const Allocation& allocation) {
  std::map<std::string, std::optional<std::uint64_t>> memory;
  for (const Host& host : allocation.hosts) memory[host_key(host.name)] = host.memory_bytes;
  return std::ranges::all_of(hosts, [&](Host& host) {
    const auto found = memory.find(host_key(host.name));
    if (found != memory.end()) host.memory_bytes = found->second;
    return found != memory.end();
  });
}

MachineDescription completed(MachineDescription description, const PlanOptions& options,
                             DiscoveryInputs inputs) {
  const MachineOptions& machine = options.machine;
  inputs.nodes_are_given = machine.node || machine.machine_file || machine.hierarchy;
  inputs.needs_devices = options.devices.any();
  inputs.may_reach_hosts = machine.may_reach_hosts;
  if (!description.is_abstract()) discover(description, inputs);
  if (machine.gpu_topology) description.nodes.add_to_all(*machine.gpu_topology);
  if (!description.network || description.network->tells_nothing()) description.origins.network.clear();
  return description;
}

}  // namespace

MachineDescription choose_machine(const PlanOptions& options, const Profile& profile) {
  MachineDescription description = stated_machine(options.machine);
  const bool are_named = take_named_hosts(description, options.machine);
  std::optional<Allocation> allocation;
  if (description.is_abstract()) return completed(std::move(description), options, {profile, allocation});
  try {
    allocation = present_allocation();
  } catch (const InputError&) {
    if (!are_named) throw;
  }
  if (allocation && !are_named) take_allocated_hosts(description, *allocation);
  if (!description.hosts) guess_hosts(description, profile);
  return completed(std::move(description), options, {profile, allocation});
}

bool sends_job_elsewhere(const MachineOptions& options, const LaunchOptions& line) {
  if ((!options.hosts && !options.machine_file) || line.names_hosts() || present_allocation()) return false;
  MachineDescription description = stated_machine(options);
  return take_named_hosts(description, options) && may_send_elsewhere(line, options);
}

MachineDescription machine_of_processes(const PlanOptions& options, const Profile& profile,
                                        std::span<const Process> processes, std::string origin) {
  MachineDescription description = stated_machine(options.machine);
  if (description.hierarchy && description.hosts) description.unfold_hierarchy();
  const bool are_named = take_named_hosts(description, options.machine);
  const std::vector<std::string> names = host_names_of(processes);
  std::vector<std::string> distinct;
  std::unordered_set<std::string> seen;
  std::string addresses;
  for (std::size_t i = 0; i < names.size(); ++i) {
    if ((i > 0 && names[i] == names[i - 1]) || !seen.insert(host_key(names[i])).second) continue;
    distinct.push_back(names[i]);
    if (!processes[i].switch_address.empty()) addresses += processes[i].switch_address + "\n";
  }
  const std::optional<Allocation> allocation = present_allocation();
  if (distinct.size() == 1 && is_this_host(distinct.front()) && !allocation &&
      !(are_named && options.machine.hosts))
    forget_compute_nodes(description, options.machine);
  take_hosts(description, hosts_named(distinct, {origin}), origin);
  if (description.hierarchy) description.unfold_hierarchy();
  if (distinct.size() == 1) description.network.reset();
  if (allocation && take_allocated_memory(*description.hosts, *allocation) &&
      allocation->system == BatchSystem::slurm)
    add_slurm_network(description, [&] { return addresses; });
  if (!description.network || description.network->tells_nothing()) description.origins.network.clear();
  add_nodes_of(processes, profile, description);
  if (options.machine.gpu_topology) description.nodes.add_to_all(*options.machine.gpu_topology);
  return description;
}

bool would_ignore_file_hosts(const MachineOptions& options, const LaunchOptions& line) {
  // Any other line that fits this host is as likely to be meant for a batch job.
  return options.machine_file && !options.hosts && line.oversubscribes && !line.names_hosts() &&
         !present_allocation();
}

MachineDescription choose_machine(const PlanOptions& options, const Profile& profile,
                                  const StartingJob& job) {
  MachineDescription description = stated_machine(options.machine);
  if (description.hierarchy && description.hosts) description.unfold_hierarchy();
  const bool are_named = take_named_hosts(description, options.machine);
  const std::optional<Allocation> allocation = present_allocation();
  const LaunchOptions line = launch_options_of(job);
  if (line.names_hosts()) {
    take_hosts(description, hosts_on_line(line, own_format(job)->launcher->policy(job), allocation),
               "the launch line");
  } else if (allocation) {
    take_allocated_hosts(description, *allocation);
  } else if (!are_named || !may_send_elsewhere(line, options.machine)) {
    forget_compute_nodes(description, options.machine);
    take_this_host(description);
  }
  if (description.hierarchy) description.unfold_hierarchy();
  return completed(std::move(description), options, {profile, allocation, &job});
}

}  // namespace rankfit
