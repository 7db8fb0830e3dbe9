#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "core/error.hpp"
#include "core/ids.hpp"

namespace rankfit {

inline constexpr std::uint32_t max_cpus_per_node = 8192;

struct Core {
  std::vector<OsCpu> cpus;  // its hardware threads
  std::uint32_t package = 0;
  std::uint32_t memory_domain = 0;  // cores with the same local NUMA nodes share one
};

/// One way in which a node's cores fall into groups, each a run of neighbouring cores.
struct NodeLevel {
  std::string name;
  std::vector<std::uint32_t> group_of_core;
  std::uint32_t distance;  // the default, for two cores whose smallest common group is of this level
};

/// The shape of one compute node. Cores, packages and memory domains are numbered from 0 in hwloc's
/// logical order. Levels nest, innermost first; the last is the whole node.
struct Node {
  std::vector<Core> cores;
  std::vector<NodeLevel> levels;

  std::uint32_t core_count() const { return static_cast<std::uint32_t>(cores.size()); }
};

Node node_of_this_host();

/// `description` is the path of an hwloc XML file, a synthetic description, or "this" for this host.
Node load_node(const std::string& description, const Where& where);

/// Whether `load_node` takes the description for a path.
bool names_xml_file(const std::string& description);

}  // namespace rankfit
