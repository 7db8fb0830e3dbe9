#pragma once

#include <optional>
#include <string>
#include <unordered_map>
#include <vector>

#include "topology/machine.hpp"
#include "topology/network/network.hpp"
#include "topology/node/gpu_topology.hpp"

namespace rankfit {

/// A value, and where the user has given it.
template <class Value>
struct Given {
  Value value;
  Where where;
};

/// A number for each level of a machine, innermost first.
using LevelNumbers = Given<std::vector<std::uint32_t>>;

/// Both read a list such as "8:2:4".
LevelNumbers parse_hierarchy(std::string_view text, const Where& where);
LevelNumbers parse_distances(std::string_view text, const Where& where);

/// The shapes of a cluster's nodes.
class NodeCatalog {
 public:
  /// Of the hosts that have none of their own.
  void set_default(Node node) { default_node_ = add(std::move(node)); }
  void set(std::span<const std::string> hosts, Node node);

  void add_to_all(const GpuTopology& gpus) {
    for (Node& node : nodes_) node = gpus.added_to(std::move(node));
  }

  /// Null if the host's shape is not known.
  const Node* find(const std::string& host) const;
  const Node* default_node() const { return default_node_ ? &nodes_[*default_node_] : nullptr; }
  bool empty() const { return nodes_.empty(); }

  /// The shapes other than the default one, each with its hosts.
  std::vector<std::pair<const Node*, std::vector<std::string>>> exceptions() const;

 private:
  std::size_t add(Node node);

  std::vector<Node> nodes_;
  std::optional<std::size_t> default_node_;
  std::unordered_map<std::string, std::size_t> shape_of_;
};

/// A machine as the user, the site and the batch system describe it.
struct MachineDescription {
  std::optional<LevelNumbers> hierarchy;  // excludes `nodes` and `network`
  std::optional<LevelNumbers> distances;
  std::optional<Given<std::string>> distance_matrix;  // its file; excludes all but the hosts
  NodeCatalog nodes;
  std::optional<Network> network;
  std::optional<std::vector<Host>> hosts;
  Speeds speeds;
  bool has_default_hosts = false;  // that give way to those of a batch job
  bool prefers_distance = false;   // as the objective, unless speeds are given
  Origins origins;

  bool is_abstract() const { return hierarchy || distance_matrix; }

  /// Replaces a hierarchy that names its hosts by their node and their network, so that a job may have any of
  /// them.
  void unfold_hierarchy();
};

/// Unless it is abstract, the description must have hosts, and a node for each.
MachineParts parts_of(const MachineDescription& description);

/// `where` is named if a node has fewer cores.
Machine build_machine(MachineParts parts, std::uint32_t cores_per_rank = 1, const Where& where = {});

/// Where its hosts, their shape and its network came from; nothing for an abstract machine.
std::string describe_origins(const Machine& machine);

}  // namespace rankfit
