#include "planner/layout/layout_steps.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "core/parameter.hpp"
#include "core/text.hpp"

namespace rankfit {
namespace {

std::optional<std::uint32_t> cores_on_line(const LaunchOptions& line, const Node& node) {
  if (line.cores_per_rank || !line.cpus_per_rank) return line.cores_per_rank;
  const auto threads =
      static_cast<std::uint32_t>(line.one_thread_per_core ? 1 : node.cores.front().cpus.size());
  return (*line.cpus_per_rank + threads - 1) / threads;
}

}  // namespace

LayoutSteps::LayoutSteps(MachineParts parts, std::uint32_t ranks, const LaunchOptions& line,
                         const PlanOptions& options, Refusal refusal)
    : ranks_(ranks),
      line_(line),
      refusal_(std::move(refusal)),
      cores_(options.cores_per_rank || parts.fills_in_slot_order ? options.cores_per_rank
                                                                 : cores_on_line(line, parts.nodes.front())),
      machine_(
          build_machine(std::move(parts), cores_.value_or(1),
                        {options.cores_per_rank ? name_of(Parameter::cores_per_rank) : "the launch line"})) {}

std::vector<std::uint32_t> LayoutSteps::room() const {
  std::vector<std::uint32_t> slots(machine_.hosts().size());
  for (std::uint32_t host = 0; host < slots.size(); ++host) slots[host] = machine_.slots_of_host(host).size();
  return slots;
}

void LayoutSteps::spread_out_for(std::uint32_t threads) {
  if (threads == 1 || threads > std::ranges::min(machine_.parts().nodes, {}, &Node::core_count).core_count())
    return;
  if (Machine wider = build_machine(machine_.parts(), threads); wider.slots() >= ranks_)
    machine_ = std::move(wider);
}

void LayoutSteps::cut_slots_for(const HostOfRank& hosts, const RankThreads& threads) {
  MachineParts parts = machine_.parts();
  std::vector<std::uint32_t> counts(parts.hosts.size(), 0);
  for (const std::uint32_t host : hosts) ++counts[host];
  std::uint32_t cores = std::max(parts.cores_per_rank, threads.possible);
  const std::uint32_t most = std::ranges::max(counts);
  for (std::uint32_t i = 0; i < counts.size(); ++i) {
    cores = std::min(cores, machine_.node_of(i).core_count() / std::max(1U, counts[i]));
    parts.hosts[i].ranks = most;
    if (parts.hosts[i].slots) parts.hosts[i].slots = std::max(*parts.hosts[i].slots, counts[i]);
  }
  if (cores == 0) refuse_for_lack_of_room();
  machine_ = build_machine(std::move(parts), cores);
}

Baseline LayoutSteps::launcher_default(const Launcher& launcher, const DefaultPolicy& policy,
                                       const HostOfRank& hosts) const {
  return {bound_by_launcher(machine_, hosts, line_.binding.value_or(policy.binding)),
          fmt::format("{}'s", launcher.program),
          {}};
}

void LayoutSteps::refuse_for_lack_of_room() const {
  if (machine_.physical_levels().empty()) {
    throw InputError(refusal_.where,
                     fmt::format("there are more ranks ({}) than slots ({})", ranks_, machine_.slots()),
                     "give the distance matrix a row for each core, not for each node");
  }
  const std::size_t hosts = machine_.hosts().size();
  const std::string where =
      hosts == 1 ? "host " + machine_.hosts().front().name : fmt::format("{} hosts", hosts);
  const std::uint32_t cores = machine_.parts().cores_per_rank;
  const std::string size = cores == 1 ? "" : fmt::format(" of {} cores", cores);
  throw InputError(refusal_.where,
                   ranks_ > machine_.slots()
                       ? fmt::format("there are more ranks ({}) than slots{} ({}, on {})", ranks_, size,
                                     machine_.slots(), where)
                       : fmt::format("the launch line gives a host more ranks than it has slots{}", size),
                   refusal_.remedy);
}

bool shows_default(const Profile& profile, std::uint32_t ranks) {
  return profile.loads.size() == ranks && !profile.was_mapped;
}

void adopt_recorded(Baseline& baseline, Placement recorded, const Command& mapping_options) {
  if (recorded == baseline.placement && mapping_options.empty()) return;
  baseline = {std::move(recorded),
              mapping_options.empty()
                  ? "the profiled run's"
                  : fmt::format("the profiled run's ({})", printable(shell_line(mapping_options))),
              {}};
}

}  // namespace rankfit
