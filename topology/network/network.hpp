#pragma once

#include <cstdint>
#include <string>
#include <unordered_map>
#include <vector>

#include "core/error.hpp"

namespace rankfit {

inline constexpr std::size_t max_switches = std::size_t{1} << 20;
/// Cables from hosts and between switches, together.
inline constexpr std::size_t max_links = std::size_t{1} << 23;

struct Switch {
  std::string name;
  std::vector<std::string> hosts;
  std::vector<std::uint32_t> links;  // the switches below it; in a cabled network, all its neighbours
  std::uint32_t height = 0;          // above the lowest switches; 0 throughout a cabled network
};

/// Routers on a grid, whose first axis changes fastest. A ring has one axis.
struct Torus {
  std::vector<std::uint32_t> dimensions;
  std::vector<bool> periodic;
  std::uint32_t hosts_per_router = 1;
  std::vector<std::string> hosts;  // router by router; a vacant place has no name

  /// Refuses one that is too large, or has more hosts than places.
  void check(const Where& where) const;
};

/// A whole cluster's network. Without switches and tori, all its hosts are equally far apart.
struct Network {
  std::string source;
  std::vector<Switch> switches;
  /// Only the cables are known, not what is above what. Distances then follow the shortest path.
  bool is_cabled = false;
  std::vector<Torus> tori;
  /// Not 0 for a dragonfly. Its first switches are the routers, and those above them only stand for the
  /// distances.
  std::uint32_t routers_per_group = 0;
  /// From the leaves up: the uplinks of each switch, where a message's destination decides which it takes.
  std::vector<std::uint32_t> static_uplinks{};
  std::string note{};  // for the user, on how it was read

  /// Each once, in the order of their names.
  std::vector<std::string> hosts() const;

  bool is_flat() const { return switches.empty() && tori.empty(); }
  bool tells_nothing() const { return is_flat() && note.empty(); }
};

/// Collects switches that may name others before those are defined.
class SwitchList {
 public:
  void add(const std::string& name, std::vector<std::string> hosts, std::vector<std::string> links,
           const Where& where);

  /// Blocks in the order of their definition, under the larger blocks that Slurm makes of neighbours.
  void join_blocks(const std::vector<std::uint32_t>& sizes, const Where& where);

  bool empty() const { return switches_.empty(); }

  /// Refuses a link to a switch that is not defined, and a switch that is below itself.
  Network finish(const std::string& source, bool is_cabled = false) &&;

 private:
  void resolve_links();
  void measure_heights();

  std::vector<Switch> switches_;
  std::vector<std::vector<std::string>> link_names_;
  std::vector<Where> places_;
  std::unordered_map<std::string, std::uint32_t> numbers_;
  std::size_t links_ = 0;
};

/// So many neighbouring hosts share a switch, so many of those the next, and so on. One more joins the rest.
Network regular_tree(const std::vector<std::string>& hosts, const std::vector<std::uint32_t>& fan_outs,
                     const std::vector<std::string>& tier_names, const Where& where);

}  // namespace rankfit
