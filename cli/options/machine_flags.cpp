#include "cli/options/machine_flags.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <filesystem>
#include <set>

#include "core/process/environment.hpp"
#include "core/text.hpp"
#include "emitters/formats.hpp"
#include "planner/discovery/discovery.hpp"
#include "planner/discovery/job_hosts.hpp"
#include "topology/machine_file.hpp"
#include "topology/network/network_file.hpp"
#include "topology/node/hwloc_node.hpp"

namespace rankfit {
namespace {

std::vector<Host> hosts_named(const std::vector<std::string>& names, const Where& where) {
  return parse_hosts(fmt::to_string(fmt::join(names, ",")), where);
}

/// Those of a profiled run that this host has no room for.
std::vector<std::string> recorded_hosts(const Profile& profile) {
  std::vector<std::string> names;
  std::set<std::string> seen;
  for (const RankLoad& load : profile.loads) {
    if (seen.insert(host_key(load.host)).second) names.push_back(load.host);
  }
  const bool ran_elsewhere =
      !std::ranges::all_of(names, is_this_host) && profile.missing_ranks == 0 && !profile.node_xml.empty();
  return ran_elsewhere && profile.traffic.ranks > node_of_this_host().core_count()
             ? names
             : std::vector<std::string>();
}

}  // namespace

std::vector<Argument> MachineOptions::after(std::vector<Argument> own) {
  own.insert(
      own.end(),
      {{"--node", "NODE",
        "hwloc XML, 'package:2 numa:1 core:8' or 'this'; by default the job's or the profile's", &node_},
       {"--hosts", "LIST", "Such as 'n[1-4]' or 'a:8,b:4'; by default the batch job's, else this host",
        &hosts_},
       {"--hostfile", "FILE", "The hosts, one a line", &hostfile_},
       {"--network", "FILE",
        "topology.conf, topology.yaml, ibnetdiscover's output or 'none'; by default Slurm's", &network_},
       {"--bandwidth", "LIST", "Such as nic=100Gbit/s,uplink=400Gbit/s; 'calibrate' measures them",
        &bandwidth_},
       {"--latency", "LIST", "Such as nic=1.5us,uplink=200ns", &latency_},
       {"--hierarchy", "LIST", "A regular machine, innermost first: 8:2:4 is 8 cores, 2 sockets, 4 nodes",
        &hierarchy_},
       {"--distances", "LIST", "The distance at each level, innermost first, such as 1:10:100", &distances_},
       {"--distance-matrix", "FILE", "Any machine, as a Matrix Market matrix of distances between slots",
        &distance_matrix_},
       {"--machine", "FILE", "A JSON machine file; by default the site's", &machine_file_},
       {"--partition", "NAME", "Of the machine file; by default the batch job's", &partition_}});
  return own;
}

MachineDescription MachineOptions::stated() const {
  if (hosts_ && hostfile_) throw InputError({"--hostfile"}, "--hosts is given too", "keep one of them");
  if (std::error_code ignored; hosts_ && std::filesystem::is_regular_file(*hosts_, ignored)) {
    throw InputError({"--hosts"}, quote(*hosts_) + " is a file",
                     "give it with --hostfile, or add a comma if it is also a host's name");
  }
  if (machine_file_ && lowercase(*machine_file_).ends_with(".xml")) {
    throw InputError({*machine_file_}, "a machine file is JSON", "give hwloc XML with --node");
  }
  const std::optional<std::string> file =
      machine_file_ || !uses_site || hierarchy_ || distance_matrix_ ? machine_file_ : site_machine_file();
  if (partition_ && !file)
    throw InputError({"--partition"}, "there is no machine file",
                     "give one with --machine or RANKFIT_MACHINE");
  MachineDescription description = file ? read_machine_file(*file, partition_) : MachineDescription{};
  if (!machine_file_ && description.hierarchy && description.hosts) description.unfold_hierarchy();
  if (hierarchy_ || distance_matrix_) description.network.reset();
  if (hierarchy_ || node_ || distance_matrix_) {
    description.hierarchy.reset();
    description.nodes = {};
  }
  if (distance_matrix_) {
    if (!hierarchy_ && !node_) description.distances.reset();
    description.speeds = {};
    description.distance_matrix = {*distance_matrix_, {"--distance-matrix"}};
  }
  if (hierarchy_) description.hierarchy = {*hierarchy_, {"--hierarchy"}};
  if (node_) {
    description.nodes.set_usual(load_node(*node_, {"--node"}));
    description.origins.nodes = "--node";
    if (!machine_file_) description.distances.reset();  // the site's are for its own node's levels
  }
  if (network_) {
    description.network = load_network(*network_);
    description.origins.network = description.network->source;
  }
  if (distances_) description.distances = {*distances_, {"--distances"}};
  if (bandwidth_) description.speeds.read_list(*bandwidth_, &Speeds::read_bandwidth, {"--bandwidth"});
  if (latency_) description.speeds.read_list(*latency_, &Speeds::read_latency, {"--latency"});
  description.has_hierarchy_flag = hierarchy_.has_value();
  return description;
}

void MachineOptions::choose_hosts(MachineDescription& description, const Profile& profile, const Job& job,
                                  std::optional<Allocation>& allocation) const {
  const auto take = [&](std::vector<Host> hosts, std::string origin) {
    description.hosts = std::move(hosts);
    description.hosts_yield = false;
    description.origins.hosts = std::move(origin);
  };
  if (job.starts_now && description.hierarchy && description.hosts) description.unfold_hierarchy();
  if (hosts_) take(parse_hosts(*hosts_, {"--hosts"}), "--hosts");
  if (hostfile_) take(read_hostfile(*hostfile_), *hostfile_);
  if (description.is_abstract() && !job.starts_now) return;
  const bool is_the_users_word =
      description.hosts && (hosts_ || hostfile_ || (machine_file_ && !description.hosts_yield));
  try {
    allocation = present_allocation();
  } catch (const InputError&) {
    if (!is_the_users_word || job.starts_now) throw;
  }
  if (std::optional<std::vector<Host>> hosts = job.starts_now ? hosts_on_line(job, allocation) : std::nullopt)
    return take(std::move(*hosts), "the launch line");
  if (is_the_users_word && !job.starts_now) return;
  // Hosts that the launch line lacks must not change its number of ranks, nor a stored list move a local job.
  if (const auto ranks = is_the_users_word && !allocation ? launch_options_of(job).ranks : std::nullopt) {
    const bool is_local = *ranks <= node_of_this_host().cpu_count() ||
                          shell_line(job.launch).find("oversubscribe") != std::string::npos;
    if (hosts_ || hostfile_ || !is_local) return;
  }
  if (allocation) return take(allocation->hosts, fmt::format("the {} job", name_of(allocation->system)));
  if (!job.starts_now) {
    if (description.hosts) return;
    if (description.network && !description.network->is_flat())
      return take(hosts_named(description.network->hosts(), {description.network->source}), "the network");
    if (const std::vector<std::string> names =
            description.nodes.empty() ? recorded_hosts(profile) : std::vector<std::string>();
        !names.empty())
      return take(hosts_named(names, {"the profile"}), "the profile");
  } else if (!machine_file_ || description.hosts) {
    // A job on this host alone, such as a login node, is not on the compute nodes of a file.
    if (!node_) description.nodes = {}, description.origins.nodes.clear();
    if (!network_) description.network.reset();
    if (!distances_) description.distances.reset();
  }
  take(hosts_named({this_host_name()}, {"this host"}), "this host");
  description.origins.is_this_host_alone = true;
}

MachineDescription MachineOptions::description(const Profile& profile, const Job& job) const {
  MachineDescription description = stated();
  std::optional<Allocation> allocation;
  choose_hosts(description, profile, job, allocation);
  if (job.starts_now && description.hierarchy) description.unfold_hierarchy();
  if (!description.is_abstract())
    discover(description, {profile, job, allocation, node_ || machine_file_ || hierarchy_, needs_devices,
                           may_reach_hosts});
  if (!description.network || description.network->is_flat()) description.origins.network.clear();
  return description;
}

}  // namespace rankfit
