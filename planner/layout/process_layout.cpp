#include <algorithm>
#include <map>
#include <numeric>
#include <tuple>
#include <unordered_map>
#include <utility>

#include "planner/discovery/machine_choice.hpp"
#include "planner/layout/job_layout.hpp"
#include "planner/layout/rank_gpus.hpp"
#include "planner/layout/threads.hpp"

namespace rankfit {
namespace {

/// A node whose cores stand for the processes of a host.
struct ProcessNode {
  Node node;
  std::vector<std::uint32_t> core_of_process;
  std::vector<std::vector<std::uint32_t>> real_cores;  // for each of its cores
};

/// Positions in the node's list. A process whose CPUs are not known may have any.
std::vector<std::uint32_t> cores_with(const Node& node, const std::vector<std::uint32_t>& cpus) {
  std::vector<std::uint32_t> cores;
  for (std::uint32_t core = 0; core < node.core_count(); ++core) {
    const auto is_allowed = [&](OsCpu cpu) { return std::ranges::binary_search(cpus, cpu.value); };
    if (cpus.empty() || std::ranges::any_of(node.cores[core].cpus, is_allowed)) cores.push_back(core);
  }
  return cores;
}

/// Processes share a group only if it holds all CPUs of both. So one that may run anywhere is near to none.
ProcessNode node_of_processes(const Node& real, std::span<const Process* const> processes) {
  std::vector<std::vector<std::uint32_t>> cores;
  for (const Process* process : processes) cores.push_back(cores_with(real, cpus_of(*process)));
  std::vector<std::uint32_t> order(processes.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::stable_sort(order, {}, [&](std::uint32_t i) { return cores[i].front(); });

  ProcessNode made{real, std::vector<std::uint32_t>(order.size()), {}};
  made.node.cores.clear();
  for (NodeLevel& level : made.node.levels) level.group_of_core.clear();
  for (std::uint32_t place = 0; place < order.size(); ++place) {
    const std::vector<std::uint32_t>& own = cores[order[place]];
    const std::vector<std::uint32_t>& before = cores[order[place == 0 ? 0 : place - 1]];
    made.core_of_process[order[place]] = place;
    Core& core = made.node.cores.emplace_back(real.cores[own.front()]);
    if (const std::vector<std::uint32_t> cpus = cpus_of(*processes[order[place]]); !cpus.empty()) {
      core.cpus.clear();
      for (const std::uint32_t cpu : cpus) core.cpus.emplace_back(cpu);
    }
    std::vector<std::uint32_t>& numbers = made.real_cores.emplace_back();
    for (const std::uint32_t position : own) numbers.push_back(real.cores[position].number);
    for (std::size_t level = 0; level < real.levels.size(); ++level) {
      const std::vector<std::uint32_t>& group = real.levels[level].group_of_core;
      const bool is_with_last = group[before.front()] == group[std::max(own.back(), before.back())];
      std::vector<std::uint32_t>& groups = made.node.levels[level].group_of_core;
      groups.push_back(place == 0 ? 0 : groups.back() + (is_with_last ? 0 : 1));
    }
  }
  // The GPUs that a process sees are those that "rank % N" chooses from.
  if (const std::uint64_t seen = std::ranges::max(processes, {}, &Process::gpus)->gpus; seen > 0)
    made.node.visible_gpus = static_cast<std::uint32_t>(std::min<std::uint64_t>(seen, max_devices_per_node));
  return made;
}

/// A rank with threads must not get fewer CPUs, and none must lose its GPUs.
std::vector<std::uint32_t> kinds_of(std::span<const Process> processes, const Profile& profile) {
  const bool may_have_threads = profile.loads.empty() || recorded_threads(profile) > 1;
  std::unordered_map<std::string_view, std::size_t> widths;
  std::map<std::tuple<std::uint64_t, std::uint64_t, std::size_t>, std::uint32_t> numbers;
  std::vector<std::uint32_t> kinds;
  for (const Process& process : processes) {
    const auto [width, is_new] = widths.try_emplace(process.cpus, 0);
    if (is_new && may_have_threads) width->second = cpus_of(process).size();
    kinds.push_back(
        numbers.try_emplace({process.program, process.gpus, width->second}, numbers.size()).first->second);
  }
  return kinds;
}

}  // namespace

JobLayout lay_out_processes(const Job& job, LaunchOptions line, Profile profile, TypedProcesses typed,
                            const PlanOptions& options, Delivery delivery) {
  MachineParts parts = parts_of(machine_of_processes(options, profile, typed.processes, typed.origin));
  const HostIndex index(parts.hosts);
  const std::vector<std::string> names = host_names_of(typed.processes);
  std::vector<std::vector<const Process*>> on_host(parts.hosts.size());
  for (std::size_t rank = 0, host = 0; rank < names.size(); ++rank) {
    if (rank == 0 || names[rank] != names[rank - 1]) host = index.find(names[rank], {typed.origin});
    on_host[host].push_back(&typed.processes[rank]);
  }

  const std::vector<Node> real_nodes = std::exchange(parts.nodes, {});
  std::vector<ProcessNode> shapes;
  std::map<std::string, std::uint32_t> shape_numbers;
  Placement placement(names.size());
  std::vector<std::vector<std::uint32_t>> cores_of_slot;
  std::uint32_t slots = 0;
  for (std::size_t host = 0; host < on_host.size(); ++host) {
    std::string key = std::to_string(parts.hosts[host].node);
    for (const Process* process : on_host[host])
      key.append(" ").append(process->cpus).append(":").append(std::to_string(process->gpus));
    const auto [number, is_new] = shape_numbers.try_emplace(std::move(key), shapes.size());
    if (is_new)
      parts.nodes.push_back(
          shapes.emplace_back(node_of_processes(real_nodes[parts.hosts[host].node], on_host[host])).node);
    const ProcessNode& shape = shapes[parts.hosts[host].node = number->second];
    for (std::size_t i = 0; i < on_host[host].size(); ++i)
      placement[on_host[host][i] - typed.processes.data()] = Slot(slots + shape.core_of_process[i]);
    slots += static_cast<std::uint32_t>(on_host[host].size());
    if (delivery == Delivery::by_reordering)
      cores_of_slot.insert(cores_of_slot.end(), shape.real_cores.begin(), shape.real_cores.end());
  }

  std::vector<std::uint32_t> kinds = kinds_of(typed.processes, profile);
  std::vector<ProcessPlace> places(typed.processes.size());
  std::ranges::transform(typed.processes, places.begin(), ProcessPlace::of);
  return with_gpus({std::move(profile),
                    job,
                    std::move(line),
                    fitting_format(job),
                    Machine(std::move(parts)),
                    {std::move(placement), "as typed", {}},
                    delivery,
                    std::move(places),
                    std::move(kinds),
                    std::move(cores_of_slot)},
                   options);
}

}  // namespace rankfit
