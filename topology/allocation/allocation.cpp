#include "topology/allocation/allocation.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <chrono>

#include "core/parameter.hpp"
#include "core/process/capture.hpp"
#include "core/process/environment.hpp"
#include "core/text.hpp"
#include "topology/allocation/host_list.hpp"
#include "topology/node/node.hpp"

namespace rankfit {
namespace {

constexpr const char* slurm_hosts = "SLURM_JOB_NODELIST";

/// "2(x3),1" is 2, 2, 2 and 1. Empty if the variable is not set.
std::vector<std::uint32_t> slurm_counts(const std::string& variable, std::size_t hosts) {
  const Where where{variable};
  std::vector<std::uint32_t> counts;
  std::size_t covered = 0;
  for (const std::string_view item : words(environment(variable), ",")) {
    const std::size_t repeat = item.ends_with(')') ? item.find("(x") : std::string_view::npos;
    const std::uint32_t count = parse_number(item.substr(0, repeat), 1, max_cpus_per_node, "count", where);
    covered += repeat == std::string_view::npos
                   ? 1
                   : parse_number(item.substr(repeat + 2, item.size() - repeat - 3), 1, max_hosts,
                                  "node count", where);
    counts.resize(std::min(covered, hosts), count);
  }
  if (covered != 0 && covered != hosts) {
    throw InputError(where, fmt::format("it covers {} nodes, but the job has {}", covered, hosts),
                     fmt::format("name the hosts with {}", Parameter::hosts));
  }
  return counts;
}

/// 0 stands for no limit. So does an amount that no node has, which could overflow as bytes.
std::uint64_t slurm_mebibytes(const std::string& variable) {
  const std::uint64_t amount = parse_digits(environment(variable)).value_or(0);
  return amount <= INT32_MAX ? amount : 0;
}

Allocation slurm_allocation() {
  Allocation job{BatchSystem::slurm, parse_hosts(environment(slurm_hosts), {slurm_hosts})};
  job.cpus = slurm_counts("SLURM_JOB_CPUS_PER_NODE", job.hosts.size());
  const std::string tasks_variable = "SLURM_TASKS_PER_NODE";
  const std::vector<std::uint32_t> tasks = slurm_counts(tasks_variable, job.hosts.size());
  const std::uint64_t per_node = slurm_mebibytes("SLURM_MEM_PER_NODE");
  const std::uint64_t per_cpu = slurm_mebibytes("SLURM_MEM_PER_CPU");
  for (std::size_t i = 0; i < job.hosts.size(); ++i) {
    Host& host = job.hosts[i];
    if (!tasks.empty()) host = {host.name, tasks[i], {tasks_variable}};
    const std::uint64_t mebibytes = per_node > 0 || job.cpus.empty() ? per_node : per_cpu * job.cpus[i];
    if (mebibytes > 0) host.memory_bytes = mebibytes << 20;
  }
  return job;
}

/// "a 4 b 4"
Allocation lsf_allocation(const std::string& variable) {
  const auto fields = words(environment(variable));
  if (fields.size() % 2 != 0)
    throw InputError({variable}, "a host has no slot count",
                     fmt::format("name the hosts with {}", Parameter::hosts));
  std::string list;
  for (std::size_t i = 0; i < fields.size(); i += 2) list += fmt::format("{}:{},", fields[i], fields[i + 1]);
  Allocation job{BatchSystem::lsf, parse_hosts(list, {variable})};
  // Under IBM's cluster manager the first host only starts the job.
  if (!environment("CSM_ALLOCATION_ID").empty() && job.hosts.size() > 1 && job.hosts.front().slots == 1)
    job.hosts.erase(job.hosts.begin());
  return job;
}

/// Flux names a host once for each broker on it, which says nothing about slots.
Allocation flux_allocation() {
  const std::string list = output_of({"flux", "getattr", "hostlist"}, std::chrono::seconds(10));
  Allocation job{BatchSystem::flux, parse_hosts(list.substr(0, list.find('\n')), {"flux getattr hostlist"})};
  for (Host& host : job.hosts) host.slots.reset();
  return job;
}

}  // namespace

std::string_view name_of(BatchSystem system) {
  constexpr std::array names{"Slurm", "Flux", "PBS", "LSF", "Grid Engine", "LoadLeveler", "Cobalt", "OAR"};
  return names[static_cast<std::size_t>(system)];
}

bool inside_slurm_job() { return !environment(slurm_hosts).empty(); }

std::optional<Allocation> present_allocation() {
  if (!environment("FLUX_URI").empty()) return flux_allocation();
  if (inside_slurm_job()) return slurm_allocation();
  if (const std::string file(environment("PBS_NODEFILE")); !file.empty())
    return Allocation{BatchSystem::pbs, read_hostfile(file)};
  if (!environment("LSB_MCPU_HOSTS").empty()) return lsf_allocation("LSB_MCPU_HOSTS");
  if (const std::string file(environment("LSB_DJOB_HOSTFILE")); !file.empty())
    return Allocation{BatchSystem::lsf, read_hostfile(file)};
  if (const std::string_view list = environment("LSB_HOSTS"); !list.empty())
    return Allocation{BatchSystem::lsf, parse_hosts(list, {"LSB_HOSTS"})};
  // Launchers know these too, so their jobs must not be taken for this host alone.
  for (const auto& [system, variable] : {std::pair(BatchSystem::grid_engine, "PE_HOSTFILE"),
                                         {BatchSystem::load_leveler, "LOADL_HOSTFILE"},
                                         {BatchSystem::cobalt, "COBALT_NODEFILE"},
                                         {BatchSystem::oar, "OAR_NODEFILE"}}) {
    if (const std::string file(environment(variable)); !file.empty())
      return Allocation{system, read_hostfile(file)};
  }
  return std::nullopt;
}

std::string_view present_partition() {
  for (const char* variable : {"SLURM_JOB_PARTITION", "PBS_QUEUE", "LSB_QUEUE"}) {
    if (!environment(variable).empty()) return environment(variable);
  }
  return "";
}

}  // namespace rankfit
