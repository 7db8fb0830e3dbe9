#include "cli/options/machine_flags.hpp"

#include <filesystem>

#include "core/text.hpp"
#include "topology/network/network_file.hpp"
#include "topology/node/hwloc_node.hpp"

namespace rankfit {

std::vector<Argument> MachineFlags::arguments() {
  return {
      {"--node", "NODE",
       "hwloc XML, 'package:2 numa:1 core:8' or 'this'; by default the job's or the profile's", &node_},
      {"--gpu-topology", "FILE",
       "The nodes' GPUs and their links: NCCL's XML, or what 'nvidia-smi topo -m' prints", &gpu_topology_},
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
      {"--partition", "NAME", "Of the machine file; by default the batch job's", &partition_}};
}

MachineOptions MachineFlags::parse() const {
  if (hosts_ && hostfile_) throw InputError({"--hostfile"}, "--hosts is given too", "keep one of them");
  if (std::error_code ignored; hosts_ && std::filesystem::is_regular_file(*hosts_, ignored)) {
    throw InputError({"--hosts"}, quote(*hosts_) + " is a file",
                     "give it with --hostfile, or add a comma if it is also a host's name");
  }
  if (machine_file_ && lowercase(*machine_file_).ends_with(".xml")) {
    throw InputError({*machine_file_}, "a machine file is JSON", "give hwloc XML with --node");
  }
  MachineOptions options{machine_file_, partition_};
  if (hierarchy_) options.hierarchy = parse_hierarchy(*hierarchy_, {"--hierarchy"});
  if (distances_) options.distances = parse_distances(*distances_, {"--distances"});
  if (distance_matrix_) options.distance_matrix = {*distance_matrix_, {"--distance-matrix"}};
  if (node_) options.node = {load_node(*node_, {"--node"}), {"--node"}};
  if (gpu_topology_) {
    if (hierarchy_ || distance_matrix_)
      throw InputError({"--gpu-topology"}, "an abstract machine has no GPUs",
                       "describe its nodes with --node");
    LineReader lines(*gpu_topology_);
    options.gpu_topology = read_gpu_topology(lines);
  }
  if (network_) options.network = load_network(*network_);
  if (bandwidth_) options.speeds.read_list(*bandwidth_, &Speeds::read_bandwidth, {"--bandwidth"});
  if (latency_) options.speeds.read_list(*latency_, &Speeds::read_latency, {"--latency"});
  if (hosts_) options.hosts = {parse_hosts(*hosts_, {"--hosts"}), {"--hosts"}};
  if (hostfile_) options.hosts = {read_hostfile(*hostfile_), {*hostfile_}};
  return options;
}

}  // namespace rankfit
