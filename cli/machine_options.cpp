#include "cli/machine_options.hpp"

#include <fmt/format.h>

#include <filesystem>

#include "core/text.hpp"
#include "topology/machine_file.hpp"

namespace rankfit {
namespace {

std::vector<Format> launcher_formats() {
  std::vector<Format> table;
  for (const Format& format : formats()) {
    if (format.launcher != nullptr) table.push_back(format);
  }
  return table;
}

}  // namespace

std::vector<Argument> MachineOptions::after(std::vector<Argument> own) {
  own.insert(
      own.end(),
      {{"--node", "NODE", "A node: hwloc XML, 'package:2 numa:1 core:8', or 'this' (the default)", &node_},
       {"--hosts", "LIST", "Such as 'n[1-4]' or 'a:8,b:4'; by default the Slurm job's, else this host",
        &hosts_},
       {"--hostfile", "FILE", "The hosts, one a line", &hostfile_},
       {"--hierarchy", "LIST", "A regular machine, innermost first: 8:2:4 is 8 cores, 2 sockets, 4 nodes",
        &hierarchy_},
       {"--distances", "LIST", "The distance at each level, innermost first, such as 1:10:100", &distances_},
       {"--distance-matrix", "FILE", "Any machine, as a Matrix Market matrix of distances between slots",
        &distance_matrix_},
       {"--machine", "FILE", "A JSON machine file", &machine_file_},
       {"--cores-per-rank", "N", "For ranks with threads; by default as on the profiled launch line",
        &cores_per_rank_},
       {"--launcher", "NAME", "Whose default placement to compare with: " + choices(launcher_formats()),
        &launcher_}});
  return own;
}

Machine MachineOptions::machine(const Job& job) const {
  if (hosts_ && hostfile_) throw InputError({"--hostfile"}, "--hosts is given too", "keep one of them");
  if (std::error_code ignored; hosts_ && std::filesystem::is_regular_file(*hosts_, ignored)) {
    throw InputError({"--hosts"}, quote(*hosts_) + " is a file",
                     "give it with --hostfile, or add a comma if it is also a host's name");
  }
  if (machine_file_ && lowercase(*machine_file_).ends_with(".xml")) {
    throw InputError({*machine_file_}, "a machine file is JSON", "give hwloc XML with --node");
  }
  MachineDescription description = machine_file_ ? read_machine_file(*machine_file_) : MachineDescription{};
  if (hierarchy_ || node_) description.hierarchy = description.node = std::nullopt;
  if (distance_matrix_) {
    if (!hierarchy_ && !node_)
      description.hierarchy = description.node = description.distances = std::nullopt;
    description.distance_matrix = {*distance_matrix_, {"--distance-matrix"}};
  }
  if (hierarchy_) description.hierarchy = {*hierarchy_, {"--hierarchy"}};
  if (node_) description.node = {*node_, {"--node"}};
  if (distances_) description.distances = {*distances_, {"--distances"}};
  if (hosts_) description.hosts = parse_hosts(*hosts_, {"--hosts"});
  if (hostfile_) description.hosts = read_hostfile(*hostfile_);
  if (cores_per_rank_) {
    description.cores_per_rank =
        parse_number(*cores_per_rank_, 1, max_cpus_per_node, "core count", {"--cores-per-rank"});
  }
  Machine machine = build_machine(description);
  if (cores_per_rank_ || machine.parts().fills_in_slot_order) return machine;
  description.cores_per_rank = wishes_of(job, machine.node()).value_or(Wishes{}).cores_per_rank;
  return description.cores_per_rank == 1 ? machine : build_machine(description);
}

const Launcher& MachineOptions::launcher(const Format* format, const Job& job) const {
  if (launcher_) return *find_by_name(launcher_formats(), *launcher_, "launcher", {"--launcher"}).launcher;
  return format != nullptr && format->launcher != nullptr ? *format->launcher : *usual_format(job).launcher;
}

void require_room(const Machine& machine, std::uint32_t ranks, const std::string& input) {
  if (ranks <= machine.slots()) return;
  if (machine.table() != nullptr) {
    throw InputError({input},
                     fmt::format("there are more ranks ({}) than slots ({})", ranks, machine.slots()),
                     "give the distance matrix a row for each core, not for each node");
  }
  const std::size_t hosts = machine.hosts().size();
  throw InputError(
      {input},
      fmt::format("there are more ranks ({}) than slots ({}, on {})", ranks, machine.slots(),
                  hosts == 1 ? "host " + machine.hosts().front().name : fmt::format("{} hosts", hosts)),
      "describe the job's machine with --node and --hosts, --hierarchy or --machine");
}

}  // namespace rankfit
