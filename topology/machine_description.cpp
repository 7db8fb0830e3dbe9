#include "topology/machine_description.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "core/text.hpp"
#include "topology/allocation.hpp"

namespace rankfit {
namespace {

constexpr std::uint32_t distance_per_network_level = 100;

std::vector<std::uint32_t> parse_levels(const Setting& setting, std::uint32_t least, std::uint32_t most,
                                        std::string_view what) {
  if (trim(setting.text).find_first_of(",; x") != std::string::npos &&
      setting.text.find(':') == std::string::npos) {
    throw InputError(setting.where, quote(setting.text) + " is not a list of levels",
                     "separate the numbers with ':', as in 8:2:4");
  }
  std::vector<std::uint32_t> numbers;
  for (const std::string_view piece : split(setting.text, ':')) {
    numbers.push_back(parse_number(piece, least, most, what, setting.where));
  }
  if (numbers.size() > max_levels) {
    throw InputError(setting.where, fmt::format("there are more than {} levels", max_levels), "merge some");
  }
  return numbers;
}

void limit_slots(WideCount slots, const Where& where) {
  if (slots > max_slots) {
    throw InputError(where, fmt::format("the machine has more than {} cores", max_slots),
                     "describe only the job's allocation");
  }
}

Node regular_node(std::uint32_t cores_per_package, std::optional<std::uint32_t> packages) {
  Node node;
  std::vector<std::uint32_t> package_of_core;
  for (std::uint32_t core = 0; core < cores_per_package * packages.value_or(1); ++core) {
    const std::uint32_t package = package_of_core.emplace_back(core / cores_per_package);
    node.cores.push_back({{OsCpu(core)}, package, 0});
  }
  if (packages) node.levels.push_back({"package", package_of_core, 1});
  node.levels.push_back({"node", std::vector<std::uint32_t>(node.cores.size(), 0), packages ? 10U : 1U});
  return node;
}

/// The counts are cores:packages:nodes:switches..., or cores:nodes, or the cores of one node.
MachineParts parts_of_hierarchy(const Setting& hierarchy, const std::optional<std::vector<Host>>& hosts) {
  const auto counts = parse_levels(hierarchy, 1, max_slots, "level size");
  WideCount slots = 1;
  for (const std::uint32_t count : counts) limit_slots(slots *= count, hierarchy.where);

  MachineParts parts;
  parts.fills_in_slot_order = true;
  parts.node = regular_node(counts[0], counts.size() >= 3 ? std::optional(counts[1]) : std::nullopt);
  std::uint32_t host_count = 1;
  for (std::size_t level = parts.node.levels.size(); level < counts.size(); ++level) {
    parts.hosts_per_group.push_back(host_count *= counts[level]);
  }
  if (hosts && hosts->size() != host_count) {
    throw InputError({hosts->front().where.source},
                     fmt::format("it names {} hosts, but the hierarchy {} has {} nodes", hosts->size(),
                                 hierarchy.text, host_count),
                     "give one host for each node");
  }
  parts.host_names_are_made_up = !hosts;
  if (hosts) parts.hosts = *hosts;
  for (std::uint32_t i = 0; !hosts && i < host_count; ++i)
    parts.hosts.push_back({fmt::format("node{}", i), {}, {}});
  return parts;
}

/// The hosts share the slots equally, in order. Without any, each slot is a host.
MachineParts parts_of_table(const MachineDescription& description) {
  const Setting& file = *description.distance_matrix;
  if (description.hierarchy || description.node || description.distances || description.cores_per_rank != 1) {
    throw InputError(file.where, "a distance matrix describes the whole machine",
                     "leave out the hierarchy, node, distances and cores per rank");
  }
  const auto table = std::make_shared<const DistanceTable>(read_distance_table(file.text));
  const std::size_t hosts = description.hosts ? description.hosts->size() : table->slots;
  const auto has_other_slots = [&](const Host& host) {
    return host.slots && *host.slots * hosts != table->slots;
  };
  if (table->slots % hosts != 0 ||
      (description.hosts && std::ranges::any_of(*description.hosts, has_other_slots))) {
    throw InputError({description.hosts->front().where.source},
                     fmt::format("its {} hosts do not share the {} slots of the distance matrix equally",
                                 hosts, table->slots),
                     "give hosts of one size, in the order of the slots");
  }
  MachineParts parts =
      parts_of_hierarchy({fmt::format("{}:{}", table->slots / hosts, hosts), file.where}, description.hosts);
  parts.distances = {0, std::ranges::max(table->distances)};
  parts.table = table;
  return parts;
}

MachineParts parts_of_hosts(const MachineDescription& description) {
  MachineParts parts;
  parts.node =
      description.node ? load_node(description.node->text, description.node->where) : node_of_this_host();
  parts.hosts = description.hosts ? *description.hosts : present_hosts();
  limit_slots(WideCount{parts.node.core_count()} * parts.hosts.size(), {parts.hosts.front().where.source});
  parts.hosts_per_group = {static_cast<std::uint32_t>(parts.hosts.size())};
  return parts;
}

/// Batch systems may count hardware threads as slots; more than that means that the node is another one.
void check_host_slots(const MachineParts& parts, bool node_is_this_host) {
  std::size_t threads = 0;
  for (const Core& core : parts.node.cores) threads += core.cpus.size();
  for (const Host& host : parts.hosts) {
    if (host.slots.value_or(0) <= threads) continue;
    throw InputError(host.where,
                     fmt::format("host {} has {} slots, but {} has {} cores", quote(host.name), *host.slots,
                                 node_is_this_host ? "this host, which stands for every node," : "a node",
                                 parts.node.core_count()),
                     "describe the compute node with --node, or give fewer slots");
  }
}

std::vector<std::uint32_t> distances_of(const MachineParts& parts, const std::optional<Setting>& given) {
  std::vector<std::uint32_t> defaults;
  std::vector<std::string_view> names;
  for (const NodeLevel& level : parts.node.levels) {
    defaults.push_back(level.distance);
    names.emplace_back(level.name);
  }
  for (std::uint32_t tier = 1; tier <= parts.hosts_per_group.size(); ++tier) {
    defaults.push_back(tier * distance_per_network_level);
    names.emplace_back(tier == parts.hosts_per_group.size() ? "network" : "switch");
  }
  if (!given) return defaults;

  auto distances = parse_levels(*given, 0, max_distance, "distance");
  const bool lacks_unused_network =
      !parts.fills_in_slot_order && parts.hosts.size() == 1 && distances.size() + 1 == defaults.size();
  if (lacks_unused_network) distances.push_back(distances.back());
  if (distances.size() != defaults.size()) {
    throw InputError(given->where,
                     fmt::format("there are {} distances for {} levels ({})", distances.size(),
                                 defaults.size(), fmt::join(names, ", ")),
                     fmt::format("give one for each, innermost first, such as {}", fmt::join(defaults, ":")));
  }
  return distances;
}

}  // namespace

Machine build_machine(const MachineDescription& description) {
  if (description.distance_matrix) return Machine(parts_of_table(description));
  if (description.hierarchy && description.node) {
    throw InputError(description.node->where, "a node and a hierarchy are both given", "keep one of them");
  }
  MachineParts parts = description.hierarchy ? parts_of_hierarchy(*description.hierarchy, description.hosts)
                                             : parts_of_hosts(description);
  check_host_slots(parts, !description.hierarchy && !description.node);
  parts.distances = distances_of(parts, description.distances);
  parts.cores_per_rank = description.cores_per_rank;
  if (parts.cores_per_rank > parts.node.core_count()) {
    throw InputError({"--cores-per-rank"},
                     fmt::format("a rank cannot have {} cores on a node with {}", parts.cores_per_rank,
                                 parts.node.core_count()),
                     "give fewer, or describe the compute node with --node");
  }
  return Machine(std::move(parts));
}

}  // namespace rankfit
