#include "cli/machine_options.hpp"

#include <fmt/format.h>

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
      {{"--node", "NODE", "A node: hwloc XML, 'package:2 core:8 pu:1', or 'this' (the default)", &node_},
       {"--hosts", "LIST", "Such as 'n[1-4]' or 'a:8,b:4'; by default the Slurm job's, else this host",
        &hosts_},
       {"--hostfile", "FILE", "The hosts, one a line", &hostfile_},
       {"--hierarchy", "LIST", "A regular machine, innermost first: 8:2:4 is 8 cores, 2 sockets, 4 nodes",
        &hierarchy_},
       {"--distances", "LIST", "The distance at each level, innermost first, such as 1:10:100", &distances_},
       {"--machine", "FILE", "A JSON machine file", &machine_file_},
       {"--cores-per-rank", "N", "For ranks with threads", &cores_per_rank_},
       {"--launcher", "NAME", "Whose default placement to compare with: " + choices(launcher_formats()),
        &launcher_}});
  return own;
}

Machine MachineOptions::machine() const {
  if (hosts_ && hostfile_) throw InputError({"--hostfile"}, "--hosts is given too", "keep one of them");
  MachineDescription description = machine_file_ ? read_machine_file(*machine_file_) : MachineDescription{};
  if (hierarchy_ || node_) description.hierarchy = description.node = std::nullopt;
  if (hierarchy_) description.hierarchy = {*hierarchy_, {"--hierarchy"}};
  if (node_) description.node = {*node_, {"--node"}};
  if (distances_) description.distances = {*distances_, {"--distances"}};
  if (hosts_) description.hosts = parse_hosts(*hosts_, {"--hosts"});
  if (hostfile_) description.hosts = read_hostfile(*hostfile_);
  description.cores_per_rank =
      parse_number(cores_per_rank_, 1, max_cpus_per_node, "core count", {"--cores-per-rank"});
  return build_machine(description);
}

const Launcher& MachineOptions::launcher(const Format* format, const Job& job) const {
  if (launcher_) return *find_by_name(launcher_formats(), *launcher_, "launcher", {"--launcher"}).launcher;
  return format != nullptr && format->launcher != nullptr ? *format->launcher : *usual_format(job).launcher;
}

void require_room(const Machine& machine, std::uint32_t ranks, const std::string& input) {
  if (ranks <= machine.slots()) return;
  const std::size_t hosts = machine.hosts().size();
  throw InputError(
      {input},
      fmt::format("there are more ranks ({}) than slots ({}, on {})", ranks, machine.slots(),
                  hosts == 1 ? "host " + machine.hosts().front().name : fmt::format("{} hosts", hosts)),
      "describe the job's machine with --node and --hosts, --hierarchy or --machine");
}

}  // namespace rankfit
