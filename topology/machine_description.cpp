#include "topology/machine_description.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <memory>

#include "core/parameter.hpp"
#include "core/text.hpp"
#include "topology/allocation/host_list.hpp"
#include "topology/network/fabric.hpp"

namespace rankfit {
namespace {

LevelNumbers parse_levels(std::string_view text, std::uint32_t least, std::uint32_t most,
                          std::string_view what, const Where& where) {
  if (trim(text).find_first_of(",; x") != std::string::npos && text.find(':') == std::string::npos)
    throw InputError(where, quote(text) + " is not a list of levels",
                     "separate the numbers with ':', as in 8:2:4");
  std::vector<std::uint32_t> numbers;
  for (const std::string_view piece : split(text, ':'))
    numbers.push_back(parse_number(piece, least, most, what, where));
  if (numbers.size() > max_levels)
    throw InputError(where, fmt::format("there are more than {} levels", max_levels), "merge some");
  return {std::move(numbers), where};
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
    node.cores.push_back({{OsCpu(core)}, package, 0, core});
  }
  if (packages) node.levels.push_back({"package", package_of_core, 1});
  node.levels.push_back({"node", std::vector<std::uint32_t>(node.cores.size(), 0), packages ? 10U : 1U});
  return node;
}

/// The counts are cores:packages:nodes:switches..., or cores:nodes, or the cores of one node.
MachineParts parts_of_hierarchy(const LevelNumbers& hierarchy,
                                const std::optional<std::vector<Host>>& hosts) {
  const std::vector<std::uint32_t>& counts = hierarchy.value;
  WideCount slots = 1;
  for (const std::uint32_t count : counts) limit_slots(slots *= count, hierarchy.where);

  MachineParts parts;
  parts.fills_in_slot_order = true;
  parts.nodes = {regular_node(counts[0], counts.size() >= 3 ? std::optional(counts[1]) : std::nullopt)};
  const auto host_count = static_cast<std::uint32_t>(slots / parts.nodes.front().core_count());
  std::uint32_t hosts_per_group = 1;
  for (std::size_t level = parts.nodes.front().levels.size(); level < counts.size(); ++level) {
    hosts_per_group *= counts[level];
    Tier& tier = parts.tiers.emplace_back();
    tier.height = static_cast<std::uint32_t>(parts.tiers.size() - 1);
    for (std::uint32_t host = 0; host < host_count; ++host)
      tier.group_of_host.push_back(host / hosts_per_group);
  }
  if (hosts && hosts->size() != host_count) {
    throw InputError({hosts->front().where.source},
                     fmt::format("it names {} hosts, but the hierarchy {} has {} nodes", hosts->size(),
                                 fmt::join(counts, ":"), host_count),
                     "give one host for each node");
  }
  parts.host_names_are_made_up = !hosts;
  if (hosts) parts.hosts = *hosts;
  for (std::uint32_t i = 0; !hosts && i < host_count; ++i)
    parts.hosts.push_back({fmt::format("node{}", i), {}, {}});
  for (std::uint32_t i = 0; i < host_count; ++i) parts.hosts[i].position = i;
  return parts;
}

/// The hosts share the slots equally, in order. Without any, each slot is a host.
MachineParts parts_of_matrix(const MachineDescription& description) {
  const Given<std::string>& file = *description.distance_matrix;
  if (description.hierarchy || !description.nodes.empty() || description.distances || description.network ||
      !description.speeds.empty()) {
    throw InputError(file.where, "a distance matrix describes the whole machine",
                     "leave out the hierarchy, node, network, distances and speeds");
  }
  const auto matrix = std::make_shared<const DistanceMatrix>(read_distance_matrix(file.value));
  const std::uint32_t hosts =
      description.hosts ? static_cast<std::uint32_t>(description.hosts->size()) : matrix->slots;
  const auto has_other_slots = [&](const Host& host) {
    return host.slots && std::uint64_t{*host.slots} * hosts != matrix->slots;
  };
  if (matrix->slots % hosts != 0 ||
      (description.hosts && std::ranges::any_of(*description.hosts, has_other_slots))) {
    throw InputError({description.hosts->front().where.source},
                     fmt::format("its {} hosts do not share the {} slots of the distance matrix equally",
                                 hosts, matrix->slots),
                     "give hosts of one size, in the order of the slots");
  }
  MachineParts parts = parts_of_hierarchy({{matrix->slots / hosts, hosts}, file.where}, description.hosts);
  parts.distances = {0, std::ranges::max(matrix->distances)};
  parts.distance_matrix = matrix;
  parts.prefers_distance = true;
  return parts;
}

MachineParts parts_of_hosts(const MachineDescription& description) {
  MachineParts parts;
  parts.hosts = description.hosts.value();
  std::vector<const Node*> shapes;
  WideCount cores = 0;
  for (std::uint32_t i = 0; i < parts.hosts.size(); ++i) {
    Host& host = parts.hosts[i];
    const Node* node = description.nodes.find(host.name);
    if (node == nullptr)
      throw InputError(host.where, fmt::format("the shape of host {} is not known", quote(host.name)),
                       fmt::format("describe it with {}", Parameter::node));
    host.position = i;
    host.node = static_cast<std::uint32_t>(std::ranges::find(shapes, node) - shapes.begin());
    if (host.node == shapes.size()) parts.nodes.push_back(*shapes.emplace_back(node));
    limit_slots(cores += node->core_count(), {host.where.source});
  }
  align_levels(parts.nodes);
  return parts;
}

/// Batch systems may count hardware threads as slots; more than that means that the node is another one.
void check_host_slots(const MachineParts& parts) {
  for (const Host& host : parts.hosts) {
    const Node& node = parts.nodes[host.node];
    if (!host.slots || *host.slots <= node.cpu_count()) continue;
    throw InputError(
        host.where,
        fmt::format("host {} has {} slots, but its node{} has {} cores", quote(host.name), *host.slots,
                    parts.origins.nodes.empty() ? "" : ", from " + parts.origins.nodes + ",",
                    node.core_count()),
        fmt::format("describe the compute node with {}, or give fewer slots", Parameter::node));
  }
}

/// Those of the node's levels, and then at least one for the network. A described network takes any number.
std::vector<std::uint32_t> distances_of(const MachineParts& parts, const MachineDescription& description) {
  std::vector<std::uint32_t> defaults;
  std::vector<std::string_view> names;
  for (const NodeLevel& level : parts.nodes.front().levels) {
    defaults.push_back(level.distance);
    names.emplace_back(level.name);
  }
  const std::size_t tiers = description.hierarchy ? parts.tiers.size() : 1;
  for (std::uint32_t tier = 1; tier <= tiers; ++tier) {
    defaults.push_back(tier * default_network_distance);
    names.emplace_back(tier == tiers ? "network" : "switch");
  }
  const std::optional<LevelNumbers>& given = description.distances;
  if (!given) return defaults;

  std::vector<std::uint32_t> distances = given->value;
  const bool lacks_unused_network =
      !description.hierarchy && parts.hosts.size() == 1 && distances.size() + 1 == defaults.size();
  if (lacks_unused_network) distances.push_back(distances.back());
  if (distances.size() < defaults.size() || (distances.size() > defaults.size() && !description.network)) {
    throw InputError(given->where,
                     fmt::format("there are {} distances for {} levels ({})", distances.size(),
                                 defaults.size(), fmt::join(names, ", ")),
                     fmt::format("give one for each, innermost first, such as {}", fmt::join(defaults, ":")));
  }
  return distances;
}

}  // namespace

LevelNumbers parse_hierarchy(std::string_view text, const Where& where) {
  return parse_levels(text, 1, max_slots, "level size", where);
}

LevelNumbers parse_distances(std::string_view text, const Where& where) {
  return parse_levels(text, 0, max_distance, "distance", where);
}

std::size_t NodeCatalog::add(Node node) {
  const auto like = std::ranges::find_if(nodes_, [&](const Node& known) { return known.is_like(node); });
  if (like == nodes_.end()) {
    nodes_.push_back(std::move(node));
    return nodes_.size() - 1;
  }
  like->memory_bytes = std::min(like->memory_bytes, node.memory_bytes);
  return like - nodes_.begin();
}

void NodeCatalog::set(std::span<const std::string> hosts, Node node) {
  const std::size_t shape = add(std::move(node));
  for (const std::string& host : hosts) shape_of_[host_key(host)] = shape;
}

const Node* NodeCatalog::find(const std::string& host) const {
  const auto found = shape_of_.find(host_key(host));
  return found == shape_of_.end() ? default_node() : &nodes_[found->second];
}

std::vector<std::pair<const Node*, std::vector<std::string>>> NodeCatalog::exceptions() const {
  std::vector<std::pair<const Node*, std::vector<std::string>>> found;
  found.reserve(nodes_.size());
  for (const Node& node : nodes_) found.push_back({&node, {}});
  for (const auto& entry : shape_of_) {
    if (entry.second != default_node_) found[entry.second].second.push_back(entry.first);
  }
  std::erase_if(found, [](const auto& entry) { return entry.second.empty(); });
  for (auto& entry : found) sort_names(entry.second);
  return found;
}

void MachineDescription::unfold_hierarchy() {
  const MachineParts parts = parts_of_hierarchy(hierarchy.value(), hosts);
  const std::vector<std::uint32_t> counts = hierarchy->value;
  const auto tiers = static_cast<std::ptrdiff_t>(parts.tiers.size());
  network =
      regular_tree(names_of(parts.hosts), {counts.end() - tiers, counts.end()}, {"leaf"}, hierarchy->where);
  nodes.set_default(parts.nodes.front());
  origins.nodes = origins.network = hierarchy->where.source;
  hierarchy.reset();
}

MachineParts parts_of(const MachineDescription& description) {
  if (description.distance_matrix) return parts_of_matrix(description);
  if (description.hierarchy && (!description.nodes.empty() || description.network)) {
    throw InputError(
        description.hierarchy->where,
        fmt::format("a {} and a hierarchy are both given", description.network ? "network" : "node"),
        "keep one of them");
  }
  MachineParts parts = description.hierarchy ? parts_of_hierarchy(*description.hierarchy, description.hosts)
                                             : parts_of_hosts(description);
  if (!description.hierarchy) parts.origins = description.origins;
  parts.speeds = description.speeds;
  parts.prefers_distance = description.prefers_distance && parts.speeds.empty();
  check_host_slots(parts);
  parts.distances = distances_of(parts, description);
  if (description.hierarchy) return parts;
  const std::vector<std::uint32_t> all = parts.distances;
  parts.distances.resize(parts.nodes.front().levels.size());
  static const Network flat;
  join_network(description.network ? *description.network : flat,
               std::span(all).subspan(parts.distances.size()), parts);
  return parts;
}

Machine build_machine(MachineParts parts, std::uint32_t cores_per_rank, const Where& where) {
  if (parts.distance_matrix && cores_per_rank != 1)
    throw InputError(where, "a distance matrix describes the whole machine", "leave out the cores per rank");
  for (const Node& node : parts.nodes) {
    if (cores_per_rank <= node.core_count()) continue;
    throw InputError(
        where,
        fmt::format("a rank cannot have {} cores on a node with {}", cores_per_rank, node.core_count()),
        fmt::format("give fewer, or describe the compute node with {}", Parameter::node));
  }
  parts.cores_per_rank = cores_per_rank;
  return Machine(std::move(parts));
}

std::string describe_origins(const Machine& machine) {
  const Origins& origins = machine.parts().origins;
  if (origins.nodes.empty()) return "";
  const std::size_t shapes = machine.parts().nodes.size();
  const std::string network = machine.hosts().size() == 1 ? ""
                              : origins.network.empty()
                                  ? "; no network is given, so the nodes are equidistant"
                                  : "; network from " + origins.network;
  return printable(fmt::format(
      "{}; {} from {}{}", origins.is_this_host_alone ? "this host alone" : "hosts from " + origins.hosts,
      shapes == 1 ? "node shape" : fmt::format("{} node shapes", shapes), origins.nodes, network));
}

}  // namespace rankfit
