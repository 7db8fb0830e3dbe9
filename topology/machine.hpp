#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include "core/ids.hpp"
#include "topology/allocation/hosts.hpp"
#include "topology/distance_matrix.hpp"
#include "topology/network/host_distances.hpp"
#include "topology/network/network.hpp"
#include "topology/node/node.hpp"
#include "topology/speeds.hpp"

namespace rankfit {

inline constexpr std::uint32_t max_slots = 1U << 25;
inline constexpr std::size_t max_levels = 16;
inline constexpr std::uint32_t max_distance = 1'000'000'000;

/// Slots `begin` to `end - 1`.
struct SlotRange {
  std::uint32_t begin;
  std::uint32_t end;

  std::uint32_t size() const { return end - begin; }
};

/// One tier of the machine's tree: its groups are runs of slots, and each lies within one group of the next
/// tier.
struct Level {
  std::string name;
  std::uint32_t distance;                 // of two slots whose smallest common group is of this level
  std::vector<std::uint32_t> first_slot;  // of each group, and then the number of slots

  std::uint32_t groups() const { return static_cast<std::uint32_t>(first_slot.size() - 1); }
  SlotRange slots(std::uint32_t group) const { return {first_slot[group], first_slot[group + 1]}; }
};

/// One level of the network: its groups are runs of hosts.
struct Tier {
  std::vector<std::uint32_t> group_of_host;
  std::uint32_t height = 0;           // of its switches, above the leaves
  std::vector<std::string> labels{};  // of the groups, where their switches have names
};

/// Where the facts about a machine came from, in words for the user. Empty for an abstract machine.
struct Origins {
  std::string hosts;
  std::string nodes;
  std::string network;
  std::vector<std::string> notes;
  bool is_this_host_alone = false;  // as nothing names any hosts
};

/// What a machine is built from.
struct MachineParts {
  std::vector<Node> nodes;               // the shapes, all with the same list of levels
  std::vector<Host> hosts;               // in the order of the network
  std::vector<Tier> tiers;               // innermost first; the last has one group
  std::vector<std::uint32_t> distances;  // one for each level, innermost first
  std::uint32_t cores_per_rank = 1;
  bool fills_in_slot_order = false;  // the default placement is rank i on slot i, whatever the launcher
  bool host_names_are_made_up = false;
  /// The slots of a host that has few, even if the packages are not known to have memory or caches of their
  /// own.
  bool spreads_over_packages = false;
  std::shared_ptr<const DistanceMatrix>
      distance_matrix;  // if there is one, it replaces the levels' distances
  /// Between the hosts of a network that is no tree. The tiers then only stand in for it, and never
  /// overstate.
  std::shared_ptr<const HostDistances> host_distances;
  std::optional<Torus> torus;                 // that holds all the hosts; its own list of them is empty
  std::uint32_t routers_per_group = 0;        // of a dragonfly
  std::vector<std::uint32_t> static_uplinks;  // as the network has them
  /// By a host's `position` and a slot's first core, so that they hold for any choice of slots.
  std::shared_ptr<const std::map<std::pair<std::uint32_t, std::uint32_t>, std::uint32_t>> gpus_of_slots;
  Speeds speeds;
  bool prefers_distance = false;  // as the objective, since nothing but distances was given
  Origins origins;
};

/// Hosts under a tree of switches, as a tree of slots.
class Machine {
 public:
  explicit Machine(MachineParts parts);

  const MachineParts& parts() const { return parts_; }
  const std::vector<Host>& hosts() const { return parts_.hosts; }
  const Node& node_of(std::uint32_t host) const { return parts_.nodes[parts_.hosts[host].node]; }

  /// The hosts as the launcher lists them.
  std::vector<std::uint32_t> launch_order() const;

  /// The same hosts without their slot limits, for a placement that names any of their cores.
  Machine with_every_core() const;

  Machine with_speeds(Speeds speeds) const;

  /// The same machine, on which the rank in each of these slots gets that GPU of its node.
  Machine with_gpus(const std::map<Slot, std::uint32_t>& gpu_of_slot) const;
  /// Nothing unless `with_gpus` has named one.
  std::optional<std::uint32_t> gpu_of(Slot slot) const;

  /// The same hosts, each with at most its number of slots. Those with none are left out.
  Machine limited_to(std::span<const std::uint32_t> slots_of_each) const;

  /// The same hosts with just these slots. Those with none are left out.
  Machine with_only(std::vector<Slot> slots) const;

  /// The same slots with all their distances in a matrix, if there are few enough for one.
  std::optional<Machine> as_distance_matrix() const;

  std::vector<std::uint32_t> ranks_per_host(const Placement& placement) const;
  /// Those of each host, in the order of their slots.
  std::vector<std::vector<Rank>> ranks_by_slot(const Placement& placement) const;
  std::uint32_t hosts_used(const Placement& placement) const;

  /// The hosts in classes with the same node and slots, within which they can trade all their ranks.
  std::vector<std::vector<std::uint32_t>> like_hosts() const;

  /// Where a rank is to run.
  struct Location {
    std::uint32_t host;
    std::optional<std::uint32_t> core;
  };

  /// Each rank gets the slot at its core if there is a free one, and else another of its host, which must
  /// have room.
  Placement placement_at(std::span<const Location> locations) const;

  /// A placement on another selection of the same hosts and cores, carried over to this one.
  Placement carried_from(const Machine& other, const Placement& placement) const;

  std::uint32_t slots() const { return static_cast<std::uint32_t>(first_core_.size()); }

  /// Innermost first. The last level has one group.
  const std::vector<Level>& levels() const { return levels_; }

  /// The level whose groups are the hosts.
  std::size_t host_level() const { return parts_.nodes.front().levels.size() - 1; }

  std::uint32_t group_of(Slot slot, std::size_t level) const {
    return groups_[slot.value * levels_.size() + level];
  }
  SlotRange group_around(Slot slot, std::size_t level) const {
    return levels_[level].slots(group_of(slot, level));
  }

  /// The innermost level at which two slots share a group.
  std::size_t common_level(Slot a, Slot b) const {
    std::size_t level = 0;
    while (group_of(a, level) != group_of(b, level)) ++level;
    return level;
  }

  /// The levels that the machine really has. With a distance matrix there are none: its levels only group the
  /// slots into hosts.
  std::span<const Level> physical_levels() const {
    return parts_.distance_matrix ? std::span<const Level>() : levels_;
  }

  /// The same, if a pair's level decides its distance, which it does not on a torus or in a cabled network.
  std::span<const Level> levels_of_one_distance() const {
    return parts_.host_distances ? std::span<const Level>() : physical_levels();
  }

  /// Null for a tree. Only code that has an algorithm of its own for a matrix asks for it.
  const DistanceMatrix* distance_matrix() const { return parts_.distance_matrix.get(); }

  /// False for a distance matrix alone, in which each slot only stands in for a host.
  bool knows_its_hosts() const { return !parts_.distance_matrix || !parts_.host_names_are_made_up; }

  bool has_symmetric_distances() const {
    return !parts_.distance_matrix || parts_.distance_matrix->is_symmetric;
  }

  /// Leaves `host_distances` aside.
  std::uint32_t distance(Slot a, Slot b) const {
    if (parts_.distance_matrix) return parts_.distance_matrix->at(a.value, b.value);
    return a == b ? 0 : levels_[common_level(a, b)].distance;
  }

  /// With them.
  std::uint32_t exact_distance(Slot a, Slot b) const {
    return parts_.host_distances && host_of(a) != host_of(b) ? host_distance(host_of(a), host_of(b))
                                                             : distance(a, b);
  }
  std::uint32_t host_distance(std::uint32_t a, std::uint32_t b) const {
    if (parts_.host_distances) return parts_.host_distances->at(a, b);
    return distance(Slot(slots_of_host(a).begin), Slot(slots_of_host(b).begin));
  }

  std::uint32_t host_of(Slot slot) const { return group_of(slot, host_level()); }
  const std::string& host_name(Slot slot) const { return parts_.hosts[host_of(slot)].name; }
  SlotRange slots_of_host(std::uint32_t host) const { return levels_[host_level()].slots(host); }

  /// A slot has `cores_per_rank` neighbouring cores of its host, from this one on.
  std::uint32_t first_core(Slot slot) const { return first_core_[slot.value]; }
  const Core& core(Slot slot) const { return node_of(host_of(slot)).cores[first_core(slot)]; }

  /// The logical numbers of the slot's cores, and the kernel's numbers of their CPUs, ascending.
  std::vector<std::uint32_t> cores(Slot slot) const;
  std::vector<std::uint32_t> cpus(Slot slot, bool one_for_each_core = false) const;

  /// The host's slots as a launcher deals them out: one from each package, or memory domain, in turn. Without
  /// a domain they are in order.
  std::vector<Slot> round_robin(std::uint32_t host, std::uint32_t Core::*domain) const;

 private:
  /// Without the hosts that `limit` returns false for. It may change the others.
  MachineParts parts_with(const std::function<bool(std::uint32_t index, Host& host)>& limit) const;
  void add_slot(std::uint32_t host, std::uint32_t core);

  MachineParts parts_;
  std::vector<Level> levels_;
  std::vector<std::uint32_t> groups_;  // for each slot, its group at each level
  std::vector<std::uint32_t> first_core_;
};

}  // namespace rankfit
