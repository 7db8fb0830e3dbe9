#include "topology/node/node.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <numeric>
#include <set>

namespace rankfit {

std::uint32_t Node::cpu_count() const {
  std::size_t count = 0;
  for (const Core& core : cores) count += core.cpus.size();
  return static_cast<std::uint32_t>(count);
}

std::uint32_t Node::count_of(std::uint32_t Core::*domain) const {
  std::set<std::uint32_t> seen;
  for (const Core& core : cores) seen.insert(core.*domain);
  return static_cast<std::uint32_t>(seen.size());
}

template <class KeyOf>
static CoreRange cores_around(const Node& node, std::uint32_t core, KeyOf key_of) {
  CoreRange range{core, core + 1};
  while (range.begin > 0 && key_of(range.begin - 1) == key_of(core)) --range.begin;
  while (range.end < node.core_count() && key_of(range.end) == key_of(core)) ++range.end;
  return range;
}

CoreRange Node::memory_domain_around(std::uint32_t core) const {
  return cores_around(*this, core,
                      [&](std::uint32_t i) { return std::pair(cores[i].package, cores[i].memory_domain); });
}

CoreRange Node::l3_group_around(std::uint32_t core) const {
  const auto beyond = std::ranges::lower_bound(levels, distance_between_l3_caches, {}, &NodeLevel::distance);
  if (beyond == levels.begin()) return memory_domain_around(core);
  return cores_around(*this, core, [&](std::uint32_t i) { return std::prev(beyond)->group_of_core[i]; });
}

std::vector<const Device*> Node::fast_nics() const {
  std::vector<const Device*> fast;
  for (const Device& nic : nics) {
    if (!nic.settings.empty()) fast.push_back(&nic);
  }
  return fast;
}

std::optional<std::uint32_t> Node::gpu_at(const std::string& address) const {
  if (address.empty() || std::ranges::count(gpus, address, &Device::address) != 1) return std::nullopt;
  return static_cast<std::uint32_t>(std::ranges::find(gpus, address, &Device::address) - gpus.begin());
}

double Node::bandwidth_between(std::uint32_t gpu, std::uint32_t other) const {
  const auto [a, b] = std::minmax(gpu, other);
  const auto link = std::ranges::lower_bound(gpu_links, GpuLink{a, b, 0});
  return link != gpu_links.end() && link->a == a && link->b == b ? link->bandwidth : 0;
}

void Node::link_gpus(std::uint32_t gpu, std::uint32_t other, double bandwidth) {
  if (gpu == other || bandwidth <= bandwidth_between(gpu, other)) return;
  const auto [a, b] = std::minmax(gpu, other);
  std::erase_if(gpu_links, [a = a, b = b](const GpuLink& link) { return link.a == a && link.b == b; });
  gpu_links.insert(std::ranges::lower_bound(gpu_links, GpuLink{a, b, 0}), {a, b, bandwidth});
}

bool Node::is_like(const Node& other) const {
  const auto [least, most] = std::minmax(memory_bytes, other.memory_bytes);
  // A cloud gives the devices of like nodes other addresses.
  const auto are_alike = [](const Device& a, const Device& b) {
    return a.name == b.name && a.near_cores == b.near_cores && a.settings == b.settings;
  };
  return cores == other.cores && levels == other.levels && std::ranges::equal(gpus, other.gpus, are_alike) &&
         std::ranges::equal(nics, other.nics, are_alike) && gpu_links == other.gpu_links &&
         most - least <= most / 50;
}

std::vector<std::uint32_t> Node::cpus() const {
  std::vector<std::uint32_t> numbers;
  for (const Core& core : cores)
    std::ranges::transform(core.cpus, std::back_inserter(numbers), &OsCpu::value);
  std::ranges::sort(numbers);
  return numbers;
}

Node Node::restricted_to(std::span<const std::uint32_t> cpus) const {
  Node part = *this;
  part.cores.clear();
  for (NodeLevel& level : part.levels) level.group_of_core.clear();
  for (std::size_t i = 0; i < cores.size(); ++i) {
    Core core = cores[i];
    std::erase_if(core.cpus, [&](OsCpu cpu) { return !std::ranges::binary_search(cpus, cpu.value); });
    if (core.cpus.empty()) continue;
    part.cores.push_back(std::move(core));
    for (std::size_t level = 0; level < levels.size(); ++level)
      part.levels[level].group_of_core.push_back(levels[level].group_of_core[i]);
  }
  return part;
}

Node flat_node(std::uint32_t cores) {
  Node node;
  for (std::uint32_t core = 0; core < cores; ++core) node.cores.push_back({{OsCpu(core)}, 0, 0, core});
  node.levels.push_back({"node", std::vector<std::uint32_t>(cores, 0), 1});
  return node;
}

void align_levels(std::span<Node> nodes) {
  if (nodes.size() < 2) return;
  // By distance. The node with the most levels names them, and each name stands once.
  std::map<std::uint32_t, std::string> names;
  for (const Node& node : nodes) {
    for (const NodeLevel& level : node.levels)
      names[level.distance] = fmt::format("within{}", level.distance);
  }
  for (const NodeLevel& level :
       std::ranges::max_element(nodes, {}, [](const Node& node) { return node.levels.size(); })->levels) {
    if (level.name != "node") names[level.distance] = level.name;
  }
  names.rbegin()->second = "node";
  for (Node& node : nodes) {
    std::vector<std::uint32_t> groups(node.cores.size());
    std::iota(groups.begin(), groups.end(), 0);
    std::vector<NodeLevel> aligned;
    for (const auto& entry : names) {
      for (const NodeLevel& own : node.levels) {
        if (own.distance == entry.first) groups = own.group_of_core;
      }
      aligned.push_back({entry.second, groups, entry.first});
    }
    node.levels = std::move(aligned);
  }
}

}  // namespace rankfit
