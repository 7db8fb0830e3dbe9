#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "core/ids.hpp"

namespace rankfit {

inline constexpr std::uint32_t max_cpus_per_node = 8192;
inline constexpr std::uint32_t max_devices_per_node = 256;

struct Core {
  std::vector<OsCpu> cpus;  // its hardware threads
  std::uint32_t package = 0;
  std::uint32_t memory_domain = 0;  // cores with the same local NUMA nodes share one
  std::uint32_t number = 0;         // hwloc's logical index, by which Open MPI knows it
  bool is_efficiency_core = false;  // the node has faster ones

  bool operator==(const Core&) const = default;
};

/// Positions `begin` to `end - 1` in a node's cores.
struct CoreRange {
  std::uint32_t begin;
  std::uint32_t end;

  std::uint32_t size() const { return end - begin; }
};

/// The least default distance of two cores that share no L3 cache.
inline constexpr std::uint32_t distance_between_l3_caches = 3;

/// One way in which a node's cores fall into groups, each a run of neighbouring cores.
struct NodeLevel {
  std::string name;
  std::vector<std::uint32_t> group_of_core;
  std::uint32_t distance;  // the default, for two cores whose smallest common group is of this level

  bool operator==(const NodeLevel&) const = default;
};

/// A GPU or a network adapter.
struct Device {
  std::string name;
  std::vector<std::uint32_t> near_cores;  // by their numbers, ascending
  /// The variables that make a process use it alone. None for an adapter that MPI would not use.
  std::map<std::string, std::string> settings;
  std::string address{};  // on the PCI bus, as in "0000:c1:00.0"; empty if unknown

  bool operator==(const Device&) const = default;
};

/// NVLink, xGMI or Xe Link, between two GPUs by their positions in the node's list, the lower first.
struct GpuLink {
  std::uint32_t a;
  std::uint32_t b;
  double bandwidth;  // bytes a second, in each direction

  auto operator<=>(const GpuLink&) const = default;
};

/// The shape of one compute node, or of a job's share of it. Cores are in hwloc's logical order. Levels
/// nest, innermost first; the last is the whole node.
struct Node {
  std::vector<Core> cores;
  std::vector<NodeLevel> levels;
  std::vector<Device> gpus;
  std::vector<Device> nics;
  std::uint64_t memory_bytes = 0;    // 0 if unknown
  bool is_whole = true;              // or else CPUs are offline, or outside a cgroup
  std::vector<GpuLink> gpu_links{};  // in order
  std::uint32_t visible_gpus = 0;    // to each of a job's processes, if that is known

  bool operator==(const Node&) const = default;

  std::uint32_t core_count() const { return static_cast<std::uint32_t>(cores.size()); }
  std::uint32_t cpu_count() const;
  /// Ascending.
  std::vector<std::uint32_t> cpus() const;
  /// The packages, or memory domains, that have any of its cores.
  std::uint32_t count_of(std::uint32_t Core::*domain) const;

  /// The cores of the same package that have this core's local memory, and those that share its L3 cache.
  CoreRange memory_domain_around(std::uint32_t core) const;
  CoreRange l3_group_around(std::uint32_t core) const;

  /// The adapters that MPI would use.
  std::vector<const Device*> fast_nics() const;

  void take_gpus_of(const Node& other) { gpus = other.gpus, gpu_links = other.gpu_links; }

  /// Its position, if just one GPU has this PCI address.
  std::optional<std::uint32_t> gpu_at(const std::string& address) const;

  /// 0 if no link joins these two GPUs.
  double bandwidth_between(std::uint32_t gpu, std::uint32_t other) const;

  /// A link that is there already keeps the greater bandwidth.
  void link_gpus(std::uint32_t gpu, std::uint32_t other, double bandwidth);

  /// Whether they differ at most in their memory, which varies a little among like nodes.
  bool is_like(const Node& other) const;

  /// The part that has these CPUs, given in ascending order. Its cores keep their numbers.
  Node restricted_to(std::span<const std::uint32_t> cpus) const;
};

/// One of which nothing is known but that it has so many cores.
Node flat_node(std::uint32_t cores);

/// Gives nodes of several shapes the same list of levels, without changing any distance.
void align_levels(std::span<Node> nodes);

}  // namespace rankfit
