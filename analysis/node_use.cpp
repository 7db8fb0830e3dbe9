#include "analysis/node_use.hpp"

#include <algorithm>

#include "topology/node/hwloc_node.hpp"

namespace rankfit {

std::optional<NodeUse> node_use_of(const Profile& profile) {
  const double seconds = longest_seconds(profile.loads);
  if (seconds <= 0) return std::nullopt;
  std::map<std::uint64_t, NodeSize> sizes;
  for (const auto& [kind, xml] : profile.node_xml) sizes[kind] = node_size_from_xml(xml);
  struct HostUse {
    NodeSize size;
    std::uint64_t bytes = 0;
  };
  std::map<std::string_view, HostUse> hosts;
  double cpu_seconds = 0;
  for (const RankLoad& load : profile.loads) {
    hosts.try_emplace(load.host, HostUse{sizes[load.node_kind]}).first->second.bytes +=
        load.peak_memory_bytes;
    cpu_seconds += load.cpu_seconds;
  }
  double cores = 0;
  for (const auto& host : hosts) cores += host.second.size.cores;
  const bool knows_all =
      std::ranges::all_of(hosts, [](const auto& host) { return host.second.size.memory_bytes > 0; });
  const auto& [name, fullest] = *std::ranges::max_element(hosts, {}, [&](const auto& host) {
    return static_cast<double>(host.second.bytes) /
           (knows_all ? static_cast<double>(host.second.size.memory_bytes) : 1);
  });
  const auto count = static_cast<double>(hosts.size());
  return NodeUse{std::string(name), fullest.bytes, fullest.size.memory_bytes, cpu_seconds / seconds / count,
                 knows_all ? cores / count : 0};
}

}  // namespace rankfit
