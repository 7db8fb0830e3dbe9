#include "planner/discovery/process_nodes.hpp"

#include <fmt/ranges.h>

#include <algorithm>
#include <map>
#include <optional>
#include <set>
#include <tuple>
#include <unordered_map>

#include "profiler/parts/node_kind.hpp"
#include "topology/node/hwloc_node.hpp"

namespace rankfit {
namespace {

/// What a host's processes show of it.
struct HostTraits {
  const Node* described = nullptr;
  std::uint64_t kind = 0;
  std::vector<std::uint32_t> cpu_sets;  // numbers that stand for the processes' lists, ascending
  std::uint32_t processes = 0;

  bool operator<(const HostTraits& other) const {
    return std::tie(described, kind, cpu_sets, processes) <
           std::tie(other.described, other.kind, other.cpu_sets, other.processes);
  }
};

class NodeFinder {
 public:
  NodeFinder(const Profile& profile, std::string described_by)
      : profile_(profile), described_by_(std::move(described_by)) {}

  Node node_for(const HostTraits& host, const std::vector<std::uint32_t>& cpus) {
    const auto fits = [&](const Node& node) { return node.restricted_to(cpus).cpu_count() == cpus.size(); };
    if (host.described != nullptr && fits(*host.described)) return from(described_by_, *host.described);
    // Unlike a profile's node, this one has its devices. A batch job's hosts are taken to be alike.
    if (host.kind == 0 || host.kind == own_kind_) {
      if (!own_node_) own_node_ = node_of_this_host();
      if (fits(*own_node_)) return from("this host", *own_node_);
    }
    if (const auto xml = profile_.node_xml.find(host.kind); xml != profile_.node_xml.end()) {
      Node node = node_from_xml(xml->second, {"the profile's node"});
      if (host.kind == own_kind_) node.take_gpus_of(*own_node_);
      if (fits(node)) return from("the profile", std::move(node));
    }
    return from("the ranks' CPUs alone", flat_node(std::max(host.processes, cpus.back() + 1)));
  }

  std::string origins() const { return fmt::to_string(fmt::join(origins_, " and ")); }

 private:
  Node from(const std::string& origin, Node node) {
    origins_.insert(origin);
    return node;
  }

  const Profile& profile_;
  std::string described_by_;
  std::uint64_t own_kind_ = parts::node_kind();
  std::optional<Node> own_node_;
  std::set<std::string> origins_;
};

}  // namespace

void add_nodes_of(std::span<const Process> processes, const Profile& profile,
                  MachineDescription& description) {
  const std::vector<std::string> names = host_names_of(processes);
  std::unordered_map<std::string_view, std::uint64_t> kind_of;
  for (const Process& process : processes) {
    if (process.node_kind != 0) kind_of[process.host] = std::max(kind_of[process.host], process.node_kind);
  }
  std::unordered_map<std::string_view, std::uint32_t> set_numbers;
  std::vector<std::vector<std::uint32_t>> cpu_sets;
  std::unordered_map<std::string_view, HostTraits> hosts;
  for (std::size_t i = 0; i < processes.size(); ++i) {
    HostTraits& host = hosts[names[i]];
    if (host.processes++ == 0) host = {description.nodes.find(names[i]), kind_of[processes[i].host], {}, 1};
    const auto [number, is_new] = set_numbers.try_emplace(processes[i].cpus, cpu_sets.size());
    if (is_new) cpu_sets.push_back(cpus_of(processes[i]));
    host.cpu_sets.push_back(number->second);
  }
  std::map<HostTraits, std::vector<std::string>> alike;
  for (auto& [name, host] : hosts) {
    std::ranges::sort(host.cpu_sets);
    alike[std::move(host)].emplace_back(name);
  }

  NodeFinder finder(profile,
                    description.origins.nodes.empty() ? "the machine file" : description.origins.nodes);
  NodeCatalog found;
  for (const auto& [host, same] : alike) {
    std::set<std::uint32_t> cpus;
    for (const std::uint32_t number : host.cpu_sets)
      cpus.insert(cpu_sets[number].begin(), cpu_sets[number].end());
    found.set(same, finder.node_for(host, {cpus.begin(), cpus.end()}));
  }
  description.nodes = std::move(found);
  description.origins.nodes = finder.origins();
}

}  // namespace rankfit
