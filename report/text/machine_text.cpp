#include "report/text/machine_text.hpp"

#include <fmt/ostream.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <map>
#include <ostream>
#include <set>

#include "core/io/quantities.hpp"
#include "core/parameter.hpp"
#include "core/text.hpp"
#include "topology/allocation/host_list.hpp"
#include "topology/machine_description.hpp"
#include "topology/node/hwloc_devices.hpp"

namespace rankfit {
namespace {

struct Branch {
  std::string text;
  std::vector<Branch> below{};
};

void draw(std::ostream& out, const Branch& branch, const std::string& indent) {
  out << printable(branch.text) << '\n';
  for (const Branch& lower : branch.below) {
    const bool is_last = &lower == &branch.below.back();
    out << indent << (is_last ? "└─ " : "├─ ");
    draw(out, lower, indent + (is_last ? "   " : "│  "));
  }
}

/// Hosts `first` to `end - 1`, one line for each run of like ones.
std::vector<Branch> host_branches(const Machine& machine, std::uint32_t first, std::uint32_t end) {
  std::vector<Branch> branches;
  const auto shape = [&](std::uint32_t host) {
    return std::pair(machine.hosts()[host].node, machine.slots_of_host(host).size());
  };
  for (std::uint32_t next = first; first < end; first = next) {
    std::vector<std::string> names;
    while (next < end && shape(next) == shape(first)) names.push_back(machine.hosts()[next++].name);
    branches.push_back({fmt::format(
        "{}: {}{}{}", compress_host_list(names), counted(shape(first).second, "slot"),
        names.size() > 1 ? " each" : "",
        machine.parts().nodes.size() > 1 ? fmt::format(", shape {}", shape(first).first + 1) : "")});
  }
  return branches;
}

Branch network_branch(const Machine& machine, std::size_t level, std::uint32_t group) {
  const SlotRange slots = machine.levels()[level].slots(group);
  const std::uint32_t first = machine.host_of(Slot(slots.begin));
  const std::uint32_t end = machine.host_of(Slot(slots.end - 1)) + 1;
  const Tier& tier = machine.parts().tiers[level - machine.host_level() - 1];
  const std::string label = tier.labels.empty() ? "" : tier.labels[tier.group_of_host[first]];
  Branch branch{fmt::format("{} ({}, distance {}{})", label.empty() ? machine.levels()[level].name : label,
                            counted(end - first, "host"), machine.levels()[level].distance,
                            machine.parts().host_distances && label.empty() ? " or more" : "")};
  if (level == machine.host_level() + 1) branch.below = host_branches(machine, first, end);
  for (Slot slot(slots.begin); level > machine.host_level() + 1 && slot.value < slots.end;
       slot.value = machine.group_around(slot, level - 1).end)
    branch.below.push_back(network_branch(machine, level - 1, machine.group_of(slot, level - 1)));
  return label.empty() && branch.below.size() == 1 && level > machine.host_level() + 1 ? branch.below.front()
                                                                                       : branch;
}

/// Draws a node's levels, and each device at the smallest group that has all the cores near it.
class NodeDrawing {
 public:
  explicit NodeDrawing(const Node& node) : node_(node) {}

  Branch branch(std::size_t level, std::uint32_t first, std::uint32_t end) {
    const std::vector<std::uint32_t>& groups = node_.levels[level].group_of_core;
    Branch made{fmt::format("{} {}", node_.levels[level].name, groups[first])};
    for (std::uint32_t begin = first, next = first; level > 0 && begin < end; begin = next) {
      const std::vector<std::uint32_t>& inner = node_.levels[level - 1].group_of_core;
      while (next < end && inner[next] == inner[begin]) ++next;
      made.below.push_back(branch(level - 1, begin, next));
    }
    if (level == 0) made.text += ": " + cores_text(first, end);
    add_devices(node_.gpus, "GPU", first, end, level, made);
    add_devices(node_.nics, "NIC", first, end, level, made);
    return made;
  }

 private:
  std::string cores_text(std::uint32_t first, std::uint32_t end) const {
    std::vector<std::uint32_t> numbers;
    std::vector<std::uint32_t> slow;
    std::vector<std::uint32_t> cpus;
    for (const Core& core : std::span(node_.cores).subspan(first, end - first)) {
      (core.is_efficiency_core ? slow : numbers).push_back(core.number);
      for (const OsCpu cpu : core.cpus) cpus.push_back(cpu.value);
    }
    std::ranges::sort(cpus);
    const auto listed = [](std::string_view kind, const std::vector<std::uint32_t>& list) {
      return list.empty() ? ""
                          : fmt::format("{}{} {}", kind, list.size() == 1 ? "" : "s", format_ranges(list));
    };
    return fmt::format("{}{}{} ({})", listed("core", numbers), numbers.empty() || slow.empty() ? "" : ", ",
                       listed("efficiency core", slow), listed("CPU", cpus));
  }

  void add_devices(const std::vector<Device>& devices, std::string_view kind, std::uint32_t first,
                   std::uint32_t end, std::size_t level, Branch& made) {
    std::vector<std::string_view> names;
    for (const Device& device : devices) {
      const bool is_inside = !device.near_cores.empty() &&
                             device.near_cores.front() >= node_.cores[first].number &&
                             device.near_cores.back() <= node_.cores[end - 1].number;
      if ((is_inside || level + 1 == node_.levels.size()) && drawn_.insert(&device).second)
        names.push_back(device.name);
    }
    if (!names.empty()) made.below.push_back({fmt::format("{} {}", kind, fmt::join(names, ", "))});
  }

  const Node& node_;
  std::set<const Device*> drawn_;
};

std::string node_heading(const Node& node) {
  std::vector<std::string> facts{counted(node.count_of(&Core::package), "package"),
                                 counted(node.count_of(&Core::memory_domain), "NUMA domain"),
                                 counted(node.core_count(), "core"), counted(node.cpu_count(), "CPU")};
  if (node.memory_bytes > 0) facts.push_back(byte_size(node.memory_bytes));
  if (!node.gpus.empty()) facts.push_back(counted(node.gpus.size(), "GPU"));
  if (!node.nics.empty()) facts.push_back(counted(node.nics.size(), "NIC"));
  return fmt::to_string(fmt::join(facts, ", "));
}

/// The widest first.
std::vector<Branch> gpu_link_branches(const Node& node) {
  std::map<double, std::vector<std::string>, std::greater<>> by_bandwidth;
  for (const GpuLink& link : node.gpu_links)
    by_bandwidth[link.bandwidth].push_back(node.gpus[link.a].name + "-" + node.gpus[link.b].name);
  const bool joins_all = 2 * node.gpu_links.size() == node.gpus.size() * (node.gpus.size() - 1);
  std::vector<Branch> branches;
  for (const auto& [bandwidth, pairs] : by_bandwidth) {
    const bool is_the_rest = joins_all && branches.size() + 1 == by_bandwidth.size();
    branches.push_back({fmt::format("GPU links of {:.4g} GB/s: {}", bandwidth / 1e9,
                                    !is_the_rest       ? fmt::to_string(fmt::join(pairs, ", "))
                                    : branches.empty() ? "all pairs"
                                                       : "all other pairs")});
  }
  return branches;
}

}  // namespace

std::string describe_problem(std::uint32_t ranks, const Machine& machine) {
  return fmt::format("{} on {}", counted(ranks, "rank"), describe_machine(machine));
}

std::string describe_machine(const Machine& machine) {
  if (machine.physical_levels().empty())
    return fmt::format("{}; distances from a matrix", counted(machine.slots(), "slot"));
  const HostDistances* between_hosts = machine.parts().host_distances.get();
  std::vector<std::string> distances;
  for (const Level& level :
       std::span(machine.levels())
           .first(between_hosts == nullptr ? machine.levels().size() : machine.host_level() + 1))
    distances.push_back(fmt::format("{} {}", level.name, level.distance));
  if (between_hosts != nullptr)
    distances.push_back(fmt::format("network {} to {}", machine.levels()[machine.host_level() + 1].distance,
                                    between_hosts->greatest()));
  const std::uint32_t cores = machine.parts().cores_per_rank;
  return fmt::format("{} with {}{}; distances: {}", counted(machine.hosts().size(), "host"),
                     counted(machine.slots(), "slot"), cores == 1 ? "" : fmt::format(" of {} cores", cores),
                     fmt::join(distances, ", "));
}

void draw_machine(std::ostream& out, const Machine& machine) {
  out << describe_machine(machine) << '\n';
  if (const std::string origins = describe_origins(machine); !origins.empty()) out << origins << '\n';
  if (machine.physical_levels().empty()) return;
  out << '\n';
  draw(out,
       machine.hosts().size() == 1 ? host_branches(machine, 0, 1).front()
                                   : network_branch(machine, machine.levels().size() - 1, 0),
       "");
  const std::vector<Node>& nodes = machine.parts().nodes;
  for (std::size_t shape = 0; shape < nodes.size(); ++shape) {
    const Node& node = nodes[shape];
    Branch root = NodeDrawing(node).branch(node.levels.size() - 1, 0, node.core_count());
    if (node.levels.size() == 1)
      root.below.insert(root.below.begin(), {root.text.substr(root.text.find(": ") + 2)});
    std::ranges::move(gpu_link_branches(node), std::back_inserter(root.below));
    root.text = fmt::format("{}: {}", nodes.size() == 1 ? "node" : fmt::format("shape {}", shape + 1),
                            node_heading(node));
    out << '\n';
    draw(out, root, "");
  }
}

}  // namespace rankfit
