#include "topology/node/node_json.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

#include "core/text.hpp"
#include "topology/machine.hpp"

namespace rankfit {
namespace {

using CoreNumbers = std::vector<std::uint32_t>;

/// How many cores each group has, for groups that are numbered in order.
std::string sizes_of(const CoreNumbers& group_of_core) {
  CoreNumbers sizes(group_of_core.back() + 1, 0);
  for (const std::uint32_t group : group_of_core) ++sizes[group];
  return fmt::to_string(fmt::join(sizes, " "));
}

std::string sizes_of(const Node& node, std::uint32_t Core::*domain) {
  CoreNumbers groups;
  for (const Core& core : node.cores) groups.push_back(core.*domain);
  return sizes_of(groups);
}

CoreNumbers groups_from(const JsonEntry& entry, std::size_t cores) {
  CoreNumbers groups;
  std::uint32_t group = 0;
  const std::string text = entry.joined(' ');
  for (const std::string_view size : words(text)) {
    if (groups.size() > cores) break;
    groups.insert(groups.end(), parse_number(size, 0, max_cpus_per_node, "group size", entry.where()),
                  group++);
  }
  if (groups.size() != cores)
    throw InputError(entry.where(), fmt::format("the sizes do not add up to the node's {} cores", cores),
                     "correct them");
  return groups;
}

CoreNumbers ascending_from(std::string_view ranges, const Where& where) {
  CoreNumbers numbers = parse_ranges(ranges, max_cpus_per_node, "number", where);
  if (std::ranges::adjacent_find(numbers, std::greater_equal()) != numbers.end())
    throw InputError(where, fmt::format("the numbers {} do not rise", quote(ranges)), "sort them");
  return numbers;
}

nlohmann::ordered_json devices_to_json(const std::vector<Device>& devices) {
  nlohmann::ordered_json list = nlohmann::ordered_json::array();
  for (const Device& device : devices) {
    list.push_back(
        {{"name", device.name}, {"near", format_ranges(device.near_cores)}, {"set", device.settings}});
    if (!device.address.empty()) list.back()["address"] = device.address;
  }
  return list;
}

std::vector<Device> devices_from(const std::optional<JsonEntry>& list) {
  std::vector<Device> devices;
  for (const JsonEntry& entry : list ? list->elements() : std::vector<JsonEntry>()) {
    entry.require_keys("name near set address");
    Device& device = devices.emplace_back(
        Device{entry.at("name").text(), ascending_from(entry.at("near").joined(','), entry.where()), {}});
    if (const auto address = entry.find("address")) device.address = lowercase(address->text());
    if (!entry.find("set")) continue;
    for (const auto& setting : entry.at("set").members())
      device.settings[setting.first] = setting.second.joined(',');
  }
  return devices;
}

void add_links_from(const JsonEntry& list, Node& node) {
  for (const JsonEntry& entry : list.elements()) {
    entry.require_keys("between bandwidth");
    std::vector<std::uint32_t> ends;
    for (const JsonEntry& name : entry.at("between").elements()) {
      const auto gpu = std::ranges::find(node.gpus, name.text(), &Device::name);
      if (gpu == node.gpus.end())
        throw InputError(entry.where(), "the node has no GPU " + quote(name.text()),
                         "use a name from 'gpus'");
      ends.push_back(static_cast<std::uint32_t>(gpu - node.gpus.begin()));
    }
    if (ends.size() != 2 || ends.front() == ends.back())
      throw InputError(entry.where(), "a link is not between two GPUs", "name its two ends");
    node.link_gpus(ends.front(), ends.back(), parse_bandwidth(entry.at("bandwidth").text(), entry.where()));
  }
}

std::vector<Core> cores_from(const JsonEntry& entry) {
  const JsonEntry list = entry.at("cpus");
  const std::string text = list.joined(' ');
  std::vector<Core> cores;
  std::vector<bool> is_named(max_cpus_per_node, false);
  for (const std::string_view cpus : words(text)) {
    Core& core = cores.emplace_back();
    core.number = static_cast<std::uint32_t>(cores.size() - 1);
    for (const std::uint32_t cpu : ascending_from(cpus, list.where())) {
      if (is_named[cpu])
        throw InputError(list.where(), fmt::format("CPU {} is named twice", cpu), "give it to one core");
      is_named[cpu] = true;
      core.cpus.emplace_back(cpu);
    }
  }
  if (cores.empty() || std::ranges::any_of(cores, [](const Core& core) { return core.cpus.empty(); }))
    throw InputError(list.where(), "a core has no CPUs", "list those of each core, as in \"0,4 1,5\"");
  const auto fill = [&](std::uint32_t Core::*field, const CoreNumbers& values, const Where& where) {
    if (values.size() != cores.size())
      throw InputError(where, fmt::format("there are {} numbers for {} cores", values.size(), cores.size()),
                       "give one for each");
    for (std::size_t i = 0; i < cores.size(); ++i) cores[i].*field = values[i];
  };
  if (const auto own = entry.find("cores"))
    fill(&Core::number, ascending_from(own->joined(','), own->where()), own->where());
  if (const auto own = entry.find("packages"))
    fill(&Core::package, groups_from(*own, cores.size()), own->where());
  if (const auto own = entry.find("numa"))
    fill(&Core::memory_domain, groups_from(*own, cores.size()), own->where());
  if (const auto own = entry.find("efficiency_cores")) {
    const CoreNumbers slow = ascending_from(own->joined(','), own->where());
    for (Core& core : cores) core.is_efficiency_core = std::ranges::binary_search(slow, core.number);
  }
  return cores;
}

std::vector<NodeLevel> levels_from(const JsonEntry& list, std::size_t cores) {
  std::vector<NodeLevel> levels;
  for (const JsonEntry& entry : list.elements()) {
    entry.require_keys("name distance sizes");
    NodeLevel level{lowercase(entry.at("name").text()), groups_from(entry.at("sizes"), cores),
                    entry.at("distance").number(0, max_distance, "distance")};
    if (level.name.empty() ||
        level.name.find_first_not_of("abcdefghijklmnopqrstuvwxyz0123456789_") != std::string::npos)
      throw InputError(entry.where(), quote(level.name) + " is not a level's name", "use letters and digits");
    bool nests = levels.empty() || levels.back().distance < level.distance;
    for (std::size_t i = 1; i < cores && !levels.empty(); ++i) {
      const CoreNumbers& inner = levels.back().group_of_core;
      nests = nests && (inner[i] != inner[i - 1] || level.group_of_core[i] == level.group_of_core[i - 1]);
    }
    if (!nests)
      throw InputError(entry.where(), "the level does not enclose the one before it",
                       "list the innermost first, with rising distances");
    levels.push_back(std::move(level));
  }
  if (levels.empty() || levels.size() > max_levels ||
      levels.back().group_of_core.front() != levels.back().group_of_core.back())
    throw InputError(list.where(), "the levels do not end with the whole node",
                     fmt::format("give up to {}, the last with one group", max_levels));
  return levels;
}

}  // namespace

nlohmann::ordered_json node_to_json(const Node& node) {
  std::vector<std::string> cpus;
  CoreNumbers numbers;
  CoreNumbers slow;
  for (const Core& core : node.cores) {
    CoreNumbers own;
    for (const OsCpu cpu : core.cpus) own.push_back(cpu.value);
    cpus.push_back(format_ranges(own));
    numbers.push_back(core.number);
    if (core.is_efficiency_core) slow.push_back(core.number);
  }
  nlohmann::ordered_json json{{"cores", format_ranges(numbers)},
                              {"cpus", fmt::to_string(fmt::join(cpus, " "))},
                              {"packages", sizes_of(node, &Core::package)},
                              {"numa", sizes_of(node, &Core::memory_domain)}};
  for (const NodeLevel& level : node.levels)
    json["levels"].push_back(
        {{"name", level.name}, {"distance", level.distance}, {"sizes", sizes_of(level.group_of_core)}});
  if (!slow.empty()) json["efficiency_cores"] = format_ranges(slow);
  if (node.memory_bytes > 0) json["memory"] = node.memory_bytes;
  if (!node.gpus.empty()) json["gpus"] = devices_to_json(node.gpus);
  if (!node.nics.empty()) json["nics"] = devices_to_json(node.nics);
  for (const GpuLink& link : node.gpu_links)
    json["gpu_links"].push_back(
        {{"between", nlohmann::ordered_json::array({node.gpus[link.a].name, node.gpus[link.b].name})},
         {"bandwidth", fmt::format("{} GB/s", link.bandwidth / 1e9)}});
  return json;
}

Node node_from_json(const JsonEntry& entry) {
  entry.require_keys("cores cpus packages numa levels efficiency_cores memory gpus nics gpu_links");
  Node node{cores_from(entry), {}, devices_from(entry.find("gpus")), devices_from(entry.find("nics"))};
  node.levels = levels_from(entry.at("levels"), node.cores.size());
  if (const auto links = entry.find("gpu_links")) add_links_from(*links, node);
  if (const auto memory = entry.find("memory")) {
    const auto bytes = parse_digits(memory->joined(' '));
    if (!bytes)
      throw InputError(memory->where(), quote(memory->joined(' ')) + " is not a memory size",
                       "give whole bytes");
    node.memory_bytes = *bytes;
  }
  return node;
}

}  // namespace rankfit
