#include "topology/node/hwloc_node.hpp"

#include <fmt/format.h>
#include <hwloc.h>
#include <pugixml.hpp>

#include <algorithm>
#include <filesystem>
#include <memory>

#include "core/io/line_reader.hpp"
#include "core/parameter.hpp"
#include "core/text.hpp"
#include "topology/node/gpu_topology.hpp"
#include "topology/node/hwloc_devices.hpp"

namespace rankfit {
namespace {

using Topology = std::unique_ptr<hwloc_topology, void (*)(hwloc_topology_t)>;

Topology new_topology() {
  hwloc_topology_t topology = nullptr;
  if (hwloc_topology_init(&topology) != 0) throw std::bad_alloc();
  hwloc_topology_set_io_types_filter(topology, HWLOC_TYPE_FILTER_KEEP_IMPORTANT);
  return {topology, hwloc_topology_destroy};
}

/// Numbers the runs of neighbouring cores that have the same owner.
template <class Owner>
std::vector<std::uint32_t> number_runs(const std::vector<hwloc_obj_t>& cores, Owner owner_of) {
  std::vector<std::uint32_t> runs{0};
  for (std::size_t i = 1; i < cores.size(); ++i) {
    runs.push_back(runs.back() + (owner_of(cores[i]) == owner_of(cores[i - 1]) ? 0 : 1));
  }
  return runs;
}

/// A core's outermost ancestor that is at least this deep: in an uneven node, not every core has one at each
/// depth.
hwloc_obj_t ancestor_within(hwloc_obj_t object, int depth) {
  while (object->parent != nullptr && object->parent->depth >= depth) object = object->parent;
  return object;
}

/// NUMA nodes hang beside the tree, from the object whose cores are local to them.
hwloc_obj_t memory_owner(hwloc_obj_t object) {
  while (object->memory_arity == 0 && object->parent != nullptr) object = object->parent;
  return object;
}

/// Two cores are as far apart as the costliest border between them.
std::uint32_t default_distance(const Node& node, const std::vector<std::uint32_t>& groups,
                               const std::vector<std::uint32_t>& l3_caches) {
  std::uint32_t distance = node.levels.empty() ? 1 : node.levels.back().distance + 1;
  for (std::size_t i = 1; i < groups.size(); ++i) {
    if (groups[i] != groups[i - 1]) continue;
    const Core& a = node.cores[i - 1];
    const Core& b = node.cores[i];
    if (a.package != b.package) distance = std::max(distance, 10U);
    if (a.memory_domain != b.memory_domain) distance = std::max(distance, 5U);
    if (l3_caches[i - 1] != l3_caches[i]) distance = std::max(distance, distance_between_l3_caches);
  }
  return distance;
}

std::string level_name(hwloc_topology_t topology, int depth, bool is_memory_domain) {
  const hwloc_obj_type_t type = hwloc_get_depth_type(topology, depth);
  if (type == HWLOC_OBJ_MACHINE) return "node";
  if (is_memory_domain && type != HWLOC_OBJ_PACKAGE) return "numa";
  return lowercase(hwloc_obj_type_string(type));
}

/// hwloc lists the kinds of core from the slowest. Kinds that differ only by a few steps of the top
/// frequency, as binned cores of one design do, are all fast.
bool is_slow(hwloc_topology_t topology, hwloc_const_cpuset_t cpus) {
  constexpr double least_share_of_frequency = 0.85;
  const int fastest = hwloc_cpukinds_get_nr(topology, 0) - 1;
  const int kind = hwloc_cpukinds_get_by_cpuset(topology, cpus, 0);
  if (kind < 0 || kind == fastest) return false;
  const auto frequency_of = [&](int index) {
    int efficiency = -1;
    unsigned count = 0;
    hwloc_info_s* infos = nullptr;
    hwloc_cpukinds_get_info(topology, index, nullptr, &efficiency, &count, &infos, 0);
    for (const hwloc_info_s& info : std::span(infos, count)) {
      if (std::string_view(info.name) == "FrequencyMaxMHz")
        return static_cast<double>(parse_digits(info.value).value_or(0));
    }
    return efficiency < 0 ? -1.0 : 0.0;
  };
  const double own = frequency_of(kind);
  return own == 0 || (own > 0 && own < least_share_of_frequency * frequency_of(fastest));
}

Node shape_of(hwloc_topology_t topology, const Where& where) {
  // Without cores, launchers bind to hardware threads.
  int core_depth = hwloc_get_type_depth(topology, HWLOC_OBJ_CORE);
  if (core_depth < 0) core_depth = hwloc_get_type_depth(topology, HWLOC_OBJ_PU);
  std::vector<hwloc_obj_t> cores;
  for (hwloc_obj_t core = nullptr;
       (core = hwloc_get_next_obj_by_depth(topology, core_depth, core)) != nullptr;) {
    cores.push_back(core);
  }
  if (cores.empty()) throw InputError(where, "the node has no usable core", "describe a node with cores");

  const auto runs_under = [&](hwloc_obj_type_t type) {
    return number_runs(
        cores, [&](hwloc_obj_t core) { return hwloc_get_ancestor_obj_by_type(topology, type, core); });
  };
  const auto packages = runs_under(HWLOC_OBJ_PACKAGE);
  const auto l3_caches = runs_under(HWLOC_OBJ_L3CACHE);
  const auto memory_domains = number_runs(cores, memory_owner);

  Node node;
  for (std::size_t i = 0; i < cores.size(); ++i) {
    Core& core = node.cores.emplace_back(Core{
        {}, packages[i], memory_domains[i], cores[i]->logical_index, is_slow(topology, cores[i]->cpuset)});
    const hwloc_const_cpuset_t cpus = cores[i]->cpuset;
    for (int cpu = hwloc_bitmap_first(cpus); cpu >= 0; cpu = hwloc_bitmap_next(cpus, cpu))
      core.cpus.emplace_back(cpu);
  }
  if (hwloc_bitmap_last(hwloc_topology_get_topology_cpuset(topology)) >= static_cast<int>(max_cpus_per_node))
    throw InputError(where, fmt::format("the node has CPU numbers beyond {}", max_cpus_per_node - 1),
                     "describe a smaller node");
  node.memory_bytes = hwloc_get_root_obj(topology)->total_memory;
  node.is_whole = hwloc_bitmap_isequal(hwloc_topology_get_complete_cpuset(topology),
                                       hwloc_topology_get_topology_cpuset(topology)) != 0;
  add_devices(topology, node);
  for (int depth = core_depth - 1; depth >= 0; --depth) {
    auto groups = number_runs(cores, [&](hwloc_obj_t core) { return ancestor_within(core, depth); });
    if (depth > 0 && groups.back() + 1 == cores.size()) continue;  // private to each core
    std::string name = level_name(topology, depth, groups == memory_domains);
    if (!node.levels.empty() && node.levels.back().group_of_core == groups) {
      node.levels.back().name = std::move(name);
    } else {
      const std::uint32_t distance = default_distance(node, groups, l3_caches);
      node.levels.push_back({std::move(name), std::move(groups), distance});
    }
  }
  return node;
}

/// hwloc relies on these in a file of version 2, and crashes without them.
bool lacks_a_set(const pugi::xml_node& element) {
  for (const std::string name : {"cpuset", "nodeset"}) {
    const pugi::xml_attribute set = element.attribute(name.c_str());
    if (set.empty()) continue;
    const pugi::xml_attribute complete = element.attribute(("complete_" + name).c_str());
    if (*set.value() == '\0' || (std::string_view(element.name()) == "object" && *complete.value() == '\0'))
      return true;
  }
  return false;
}

/// Where in the text the first such element is.
std::optional<std::ptrdiff_t> find_missing_set(const std::string& xml) {
  pugi::xml_document document;
  document.load_buffer(xml.data(), xml.size());
  const pugi::xml_node root = document.child("topology");
  const pugi::xml_node found = root.find_node(lacks_a_set);
  if (found.empty() || root.attribute("version").as_int() != 2) return std::nullopt;
  return found.offset_debug();
}

bool load_text(const Topology& topology, const std::string& xml) {
  return !find_missing_set(xml) &&
         hwloc_topology_set_xmlbuffer(topology.get(), xml.c_str(), static_cast<int>(xml.size() + 1)) == 0 &&
         hwloc_topology_load(topology.get()) == 0;
}

Node read_xml(LineReader& lines) {
  const std::string& path = lines.path();
  std::string text;
  Where root{path};
  std::string version;
  std::map<std::ptrdiff_t, std::size_t> line_starts;
  while (const auto line = lines.next()) {
    line_starts[std::ssize(text)] = lines.where().line;
    if (text.append(*line).append("\n").size() > max_description_bytes)
      lines.fail(fmt::format("the file is larger than {} MiB", max_description_bytes >> 20),
                 "give the XML of one node");
    if (const std::size_t tag = line->find("<topology"); tag != std::string_view::npos && root.line == 0) {
      root = lines.where();
      const auto quoted = split(line->substr(tag, line->find('>', tag) - tag), '"');
      if (quoted.size() > 1) version = quoted[1];
    }
  }
  constexpr std::string_view remedy = "make it on a compute node with 'lstopo node.xml'";
  if (root.line == 0) throw InputError({path, 1}, "this is not an hwloc XML file", remedy);
  if (text.find("</topology>") == std::string::npos)
    lines.fail("the file is truncated: it has no '</topology>'", remedy);

  const Topology topology = new_topology();
  if (!load_text(topology, text)) {
    if (const std::optional<std::ptrdiff_t> offset = find_missing_set(text)) {
      throw InputError({path, std::prev(line_starts.upper_bound(*offset))->second},
                       "a set of CPUs or NUMA nodes is empty or missing here", remedy);
    }
    if (parse_digits(split(version, '.').front()) > HWLOC_VERSION_MAJOR) {
      throw InputError(root,
                       fmt::format("XML version {} is too new for hwloc {}", quote(version), HWLOC_VERSION),
                       "make it again with 'lstopo --export-xml-flags v2 node.xml', or build rankfit with "
                       "hwloc 2.10 or later");
    }
    throw InputError(root, "hwloc cannot read this topology", remedy);
  }
  return shape_of(topology.get(), root);
}

Node load_xml(const std::string& path) {
  LineReader lines(path);
  if (is_gpu_topology(lines))
    throw InputError({path}, "this file describes a node's GPUs, but not its cores",
                     fmt::format("give it with {}", Parameter::gpu_topology));
  return read_xml(lines);
}

/// hwloc would build a node of any size, however long that takes.
void limit_synthetic_size(const std::vector<std::string_view>& levels, const Where& where) {
  WideCount cpus = 1;
  for (std::string_view level : levels) {
    level = level.substr(0, level.find('('));
    cpus *= parse_digits(level.substr(level.find(':') + 1)).value_or(1);
    if (cpus > max_cpus_per_node) {
      throw InputError(where, fmt::format("the node has more than {} CPUs", max_cpus_per_node),
                       "describe one node; each count is per parent");
    }
  }
}

Node load_synthetic(const std::string& description, const Where& where) {
  std::string text = lowercase(description);
  for (std::size_t at = 0; (at = text.find('(', at)) != std::string::npos; ++at) {
    const std::size_t length = text.find(')', at) - at;
    text.replace(at, length, description.substr(at, length));  // units have capitals
  }
  const auto levels = words(description);
  limit_synthetic_size(levels, where);
  if (!levels.empty() && lowercase(levels.back()).starts_with("core")) text += " pu:1";
  const Topology topology = new_topology();
  if (hwloc_topology_set_synthetic(topology.get(), text.c_str()) != 0 ||
      hwloc_topology_load(topology.get()) != 0) {
    throw InputError(where, fmt::format("hwloc cannot read the node description {}", quote(description)),
                     "give an XML file from lstopo, or counts such as 'package:2 core:8 pu:1'");
  }
  Node node = shape_of(topology.get(), where);
  if (text.find("memory=") == std::string::npos) node.memory_bytes = 0;  // hwloc makes a size up
  return node;
}

}  // namespace

Node node_of_this_host() {
  // If this file is bad, hwloc would fall back to the real host without a word, or crash.
  if (const char* path = std::getenv("HWLOC_XMLFILE"); path != nullptr && *path != '\0')
    return load_xml(path);
  const Topology topology = new_topology();
  const Where where{"this host"};
  if (hwloc_topology_load(topology.get()) != 0) {
    throw InputError(where, "hwloc cannot discover its cores",
                     fmt::format("describe the node with {}", Parameter::node));
  }
  return shape_of(topology.get(), where);
}

Node node_from_xml(const std::string& xml, const Where& where) {
  LineReader lines(where.source, xml);
  return read_xml(lines);
}

NumaCpus numa_cpus_from_xml(const std::string& xml) {
  NumaCpus found;
  const Topology topology = new_topology();
  if (xml.find("</topology>") == std::string::npos || !load_text(topology, xml)) return found;
  for (hwloc_obj_t numa = nullptr;
       (numa = hwloc_get_next_obj_by_type(topology.get(), HWLOC_OBJ_NUMANODE, numa)) != nullptr;) {
    for (int cpu = hwloc_bitmap_first(numa->cpuset); cpu >= 0 && cpu < static_cast<int>(max_cpus_per_node);
         cpu = hwloc_bitmap_next(numa->cpuset, cpu))
      found[numa->os_index].push_back(cpu);
  }
  return found;
}

NodeSize node_size_from_xml(const std::string& xml) {
  const Topology topology = new_topology();
  if (xml.find("</topology>") == std::string::npos || !load_text(topology, xml)) return {};
  const unsigned cores = hwloc_get_nbobjs_by_depth(
      topology.get(), hwloc_get_type_or_below_depth(topology.get(), HWLOC_OBJ_CORE));
  return {cores, hwloc_get_root_obj(topology.get())->total_memory};
}

bool names_xml_file(const std::string& description) {
  if (lowercase(description) == "this" || trim(description).empty()) return false;
  std::error_code ignored;
  return lowercase(description).ends_with(".xml") || description.find(':') == std::string::npos ||
         std::filesystem::exists(description, ignored);
}

Node load_node(const std::string& description, const Where& where) {
  if (lowercase(description) == "this") return node_of_this_host();
  return names_xml_file(description) ? load_xml(description) : load_synthetic(description, where);
}

}  // namespace rankfit
