#pragma once

#include <map>
#include <string>
#include <vector>

#include "core/error.hpp"
#include "topology/node/node.hpp"

namespace rankfit {

/// Without the CPUs that are offline, or outside the cgroup of this process.
Node node_of_this_host();

/// `description` is the path of an hwloc XML file, a synthetic description, or "this" for this host.
Node load_node(const std::string& description, const Where& where);

Node node_from_xml(const std::string& xml, const Where& where);

/// By the operating system's numbers, the CPUs that are near each NUMA node. Empty if hwloc cannot read it.
using NumaCpus = std::map<std::uint32_t, std::vector<std::uint32_t>>;
NumaCpus numa_cpus_from_xml(const std::string& xml);

/// Zeros for what hwloc's XML does not tell.
struct NodeSize {
  std::uint32_t cores = 0;
  std::uint64_t memory_bytes = 0;
};
NodeSize node_size_from_xml(const std::string& xml);

/// Whether `load_node` takes the description for a path.
bool names_xml_file(const std::string& description);

}  // namespace rankfit
