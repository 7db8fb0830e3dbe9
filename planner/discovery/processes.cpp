#include "planner/discovery/processes.hpp"

#include <algorithm>
#include <numeric>
#include <unordered_map>

#include "core/error.hpp"
#include "core/process/environment.hpp"
#include "core/text.hpp"
#include "emitters/formats.hpp"
#include "model/crowding.hpp"
#include "planner/discovery/job_hosts.hpp"
#include "topology/machine_description.hpp"
#include "topology/node/hwloc_node.hpp"

namespace rankfit {
namespace {

DefaultPolicy policy_of(const StartingJob& job) {
  const Format* format = own_format(job);
  return format != nullptr ? format->launcher->policy(job)
                           : DefaultPolicy{Distribution::even, Binding::by_core};
}

/// A node with fewer CPUs than the others may not have room for an equal share of the ranks.
bool have_equal_room(std::span<const Host> hosts) {
  const std::optional<Allocation> allocation = present_allocation();
  if (allocation && !allocation->cpus.empty())
    return std::ranges::min(allocation->cpus) == std::ranges::max(allocation->cpus);
  return std::ranges::all_of(hosts, [&](const Host& one) { return one.slots == hosts.front().slots; });
}

std::vector<std::uint32_t> host_numbers(std::span<const Process> processes) {
  std::unordered_map<std::string, std::uint32_t> numbers;
  std::vector<std::uint32_t> each;
  for (const std::string& name : host_names_of(processes))
    each.push_back(numbers.try_emplace(name, numbers.size()).first->second);
  return each;
}

}  // namespace

std::vector<Process> parse_processes(std::string_view lines) {
  std::vector<Process> processes;
  processes.reserve(std::ranges::count(lines, '\n') + 1);
  for (const std::string_view line : words(lines, "\n")) {
    std::optional<Process> process = Process::from_line(line);
    if (!process) throw InputError({"the ranks' report"}, "it is damaged", "check the file system");
    processes.push_back(std::move(*process));
  }
  return processes;
}

std::vector<Process> recorded_processes(const Profile& profile) {
  std::vector<Process> processes;
  processes.reserve(profile.loads.size());
  for (const RankLoad& load : profile.loads)
    processes.push_back({.host = load.host, .cpus = load.cpus, .node_kind = load.node_kind});
  return processes;
}

std::vector<std::string> host_names_of(std::span<const Process> processes) {
  // Other launchers hand down the Slurm name of the host that they were started on.
  std::unordered_map<std::string_view, std::string_view> host_of;
  const bool has_slurm_names = std::ranges::all_of(processes, [&](const Process& one) {
    if (&one != processes.data() && one.host == (&one - 1)->host && one.slurm_name == (&one - 1)->slurm_name)
      return true;
    return !one.slurm_name.empty() && host_of.try_emplace(one.slurm_name, one.host).first->second == one.host;
  });
  std::vector<std::string> names;
  names.reserve(processes.size());
  for (const Process& process : processes)
    names.push_back(has_slurm_names ? process.slurm_name : process.host);
  return names;
}

std::vector<std::uint32_t> cpus_of(const Process& process) try {
  return recorded_cpus(process.cpus);
} catch (const InputError&) {
  return {};
}

std::vector<Host> hosts_as_typed(const StartingJob& job, const LaunchOptions& line) {
  const std::optional<Allocation> allocation = present_allocation();
  return line.names_hosts() ? hosts_on_line(line, policy_of(job), allocation)
         : allocation       ? allocation->hosts
                            : parse_hosts(this_host_name(), {"this host"});
}

ExpectedProcesses expected_processes(const StartingJob& job, const LaunchOptions& line) {
  std::vector<Host> hosts = hosts_as_typed(job, line);
  const std::size_t offered = hosts.size();
  hosts.resize(std::min<std::size_t>({offered, line.hosts_wanted.value_or(max_ranks), job.ranks}));
  std::vector<std::uint32_t> turns;
  turns.reserve(hosts.size());
  for (const Host& host : hosts) turns.push_back(line.ranks_per_host.value_or(host.slots.value_or(0)));
  bool are_certain =
      std::reduce(turns.begin(), turns.end(), std::uint64_t{0}) == job.ranks && std::ranges::min(turns) > 0;
  if (!are_certain && (policy_of(job).distribution == Distribution::even || std::ranges::min(turns) == 0)) {
    const auto count = static_cast<std::uint32_t>(hosts.size());
    for (std::uint32_t i = 0; i < count; ++i) turns[i] = (job.ranks + count - 1 - i) / count;
    are_certain = turns.front() == turns.back() && have_equal_room(hosts);
  }

  // Slurm lets a step see the GPUs of its job.
  Process process{.gpus = parse_digits(environment("SLURM_GPUS_ON_NODE")).value_or(0)};
  ExpectedProcesses expected{{}, are_certain && hosts.size() == offered};
  const std::uint32_t longest_turn = std::ranges::max(turns);
  for (std::uint32_t round = 0; expected.processes.size() < job.ranks; ++round) {
    for (std::size_t i = 0; i < hosts.size(); ++i) {
      process.host = hosts[i].name;
      const bool has_room = round % longest_turn < turns[i];
      const std::size_t turn = !line.is_cyclic ? turns[i] : has_room ? 1 : 0;
      expected.processes.insert(expected.processes.end(),
                                std::min(turn, job.ranks - expected.processes.size()), process);
    }
  }
  return expected;
}

std::uint32_t expected_ranks(const StartingJob& job, const LaunchOptions& line) try {
  if (line.ranks) return *line.ranks;
  if (line.hosts_wanted && line.ranks_per_host)
    return static_cast<std::uint32_t>(
        std::min<std::uint64_t>(max_ranks, std::uint64_t{*line.hosts_wanted} * *line.ranks_per_host));
  if (own_format(job) == nullptr || !line.obstacle.empty()) return 0;
  MachineDescription description;
  description.hosts = hosts_as_typed(job, line);
  description.hosts->resize(
      std::min<std::size_t>(description.hosts->size(), line.hosts_wanted.value_or(max_ranks)));
  const std::uint32_t slots = std::ranges::max(*description.hosts, {}, &Host::slots).slots.value_or(0);
  const Node here = node_of_this_host();
  description.nodes.set_default(slots <= here.cpu_count() ? here : flat_node(slots));
  return default_rank_count(Machine(parts_of(description)), policy_of(job), line);
} catch (const InputError&) {
  return 0;
}

bool have_like_hosts(std::span<const Process> some, std::span<const Process> others) {
  return host_numbers(some) == host_numbers(others);
}

}  // namespace rankfit
