#pragma once

#include <array>
#include <string>
#include <vector>

#include "topology/machine.hpp"

namespace rankfit {

/// Links that have one name among the speeds, such as "nic" or "uplink2".
struct LinkKind {
  std::string name;
  double latency;           // that one such link adds to a message
  bool is_a_guess;          // between switches, with no bandwidth given
  std::uint32_t lanes = 1;  // links that share that bandwidth, and of which the destination picks one
};

/// What messages of different ranks may have to share, in one direction.
struct Link {
  double seconds_per_byte;
  std::uint32_t kind;
};

/// A switch, a router or a group of routers, over a run of hosts.
struct SwitchSpan {
  std::uint32_t first_host;
  std::string name;                  // empty if it has none
  std::vector<std::uint32_t> links;  // that lead away from it, other than to its hosts
};

/// One of a host's NICs.
struct Port {
  std::uint32_t host;
  std::uint32_t nic = 0;

  bool operator==(const Port&) const = default;
};

/// Whether a host's NICs are links of their own, or one link as fast as all of them.
enum class Nics { apart, as_one };

/// A machine's links, and the way of a message over them.
class LinkMap {
 public:
  static constexpr std::uint32_t nic_kind = 0;
  static constexpr std::uint32_t bus_kind = 1;

  explicit LinkMap(const Machine& machine, Nics nics = Nics::apart);

  const std::vector<Link>& links() const { return links_; }
  const std::vector<LinkKind>& kinds() const { return kinds_; }

  /// Whether there is nothing but NICs of one speed, so that it is all the same which host has which ranks.
  bool treats_hosts_alike() const;

  bool has_several_nics() const { return !nic_of_slot_.empty(); }
  std::uint32_t nics_on(std::uint32_t host) const {
    return has_several_nics() ? 1 + (further_nics_[host + 1] - further_nics_[host]) / 2 : 1;
  }

  /// A host's slots share its NICs out evenly, each taking the nearest that it can.
  Port port_of(Slot slot) const {
    return {machine_.host_of(slot), has_several_nics() ? nic_of_slot_[slot.value] : 0U};
  }

  /// The link out of the host. The next is that into it.
  std::uint32_t link_of(Port port) const {
    return port.nic == 0 ? 2 * port.host : further_nics_[port.host] + 2 * (port.nic - 1);
  }

  /// Those of all its NICs.
  std::vector<std::uint32_t> nic_links_of(std::uint32_t host) const;

  /// The tiers above the hosts, the lowest first, and without the one that joins them all.
  std::vector<std::vector<SwitchSpan>> switch_spans() const;

  /// Between the packages of a host, in both directions together.
  std::uint32_t bus_of(std::uint32_t host) const { return 2 * hosts_ + host; }

  /// Calls `visit` with the number of each link between two different hosts.
  template <class Visit>
  void follow(Port from, Port to, Visit visit) const {
    visit(link_of(from));
    visit(link_of(to) + 1);
    follow_switches(from.host, to.host, visit);
  }

  /// The same without the NICs.
  template <class Visit>
  void follow_switches(std::uint32_t from, std::uint32_t to, Visit visit) const {
    if (!axes_.empty()) return follow_torus(from, to, visit);
    if (routers_per_group_ > 0) return follow_dragonfly(router_of_[from], router_of_[to], visit);
    for (const std::vector<Uplink>& uplink_of : uplinks_) {
      if (uplink_of[from].first == uplink_of[to].first) break;
      visit(uplink_of[from].first + uplink_of[to].lane);
      visit(uplink_of[to].first + uplink_of[to].lane + 1);
    }
  }

  double latency_of(std::uint32_t link) const { return kinds_[links_[link].kind].latency; }

  /// Such as "uplink of leaf1".
  std::string name_of(std::uint32_t link) const;

 private:
  struct Axis {
    std::uint32_t extent;
    std::uint32_t stride;
    bool is_periodic;
  };

  /// A host's switch has a pair of links for each lane, up and then down.
  struct Uplink {
    std::uint32_t first;
    std::uint32_t lane;  // how far after the first the pair is that messages for this host take
  };

  /// Axis by axis, the shorter way round, and upwards on a tie.
  template <class Visit>
  void follow_torus(std::uint32_t from, std::uint32_t to, Visit& visit) const {
    const auto count = static_cast<std::uint32_t>(axes_.size());
    std::uint32_t router = router_of_[from];
    for (std::uint32_t i = 0; i < count; ++i) {
      const Axis& axis = axes_[i];
      const std::uint32_t goal = coordinates_[to * count + i];
      std::uint32_t at = coordinates_[from * count + i];
      const std::uint32_t upwards = goal >= at ? goal - at : goal + axis.extent - at;
      const bool descends = axis.is_periodic ? 2 * upwards > axis.extent : goal < at;
      while (at != goal) {
        visit(3 * hosts_ + 2 * (router * count + i) + (descends ? 1 : 0));
        const std::uint32_t next = descends                ? (at == 0 ? axis.extent : at) - 1
                                   : at + 1 == axis.extent ? 0
                                                           : at + 1;
        router += (next - at) * axis.stride;
        at = next;
      }
    }
  }

  /// The direct way. A group's link to group g is on its router g, counted round.
  template <class Visit>
  void follow_dragonfly(std::uint32_t from, std::uint32_t to, Visit& visit) const {
    const std::uint32_t size = routers_per_group_;
    const std::uint32_t from_group = from / size;
    const std::uint32_t to_group = to / size;
    if (from_group != to_group) {
      if (const std::uint32_t exit = group_numbers_[to_group] % size; exit != from % size)
        visit(3 * hosts_ + from * size + exit);
      visit(first_global_ + from_group * static_cast<std::uint32_t>(group_numbers_.size()) + to_group);
      from = to_group * size + group_numbers_[from_group] % size;
    }
    if (from != to) visit(3 * hosts_ + from * size + to % size);
  }

  std::uint32_t add_kind(const std::string& name);
  void add_links(std::size_t count, const std::string& kind);
  void add_further_nics();
  void add_torus(const Torus& torus);
  bool add_dragonfly(std::uint32_t routers_per_group);
  void add_tree();
  std::string switch_label(std::size_t height, std::uint32_t host) const;
  std::string switch_name(std::size_t height, std::uint32_t uplink) const;
  std::string router_name(std::uint32_t router) const;

  const Machine& machine_;
  const Speeds& speeds_;
  std::uint32_t hosts_;
  std::vector<LinkKind> kinds_;
  std::vector<Link>
      links_;  // each host's first NIC out and in, the buses, the network's own, and the other NICs

  double most_nics_ = 1;                     // of a host
  std::vector<std::uint32_t> further_nics_;  // the first such link of each host, and then the end
  std::vector<std::uint8_t> nic_of_slot_;    // empty unless a host has several

  std::vector<std::vector<Uplink>> uplinks_;  // by height and host
  std::vector<std::uint32_t> router_of_;      // each host
  std::vector<Axis> axes_;
  std::vector<std::uint32_t> coordinates_;  // by host and axis
  std::uint32_t routers_per_group_ = 0;
  std::vector<std::uint32_t> group_numbers_;  // in the whole dragonfly, of the groups that the job is in
  std::uint32_t first_global_ = 0;
};

}  // namespace rankfit
