#pragma once

#include <array>
#include <vector>

#include "heuristics/refine/time/flow_graph.hpp"
#include "model/time_model.hpp"

namespace rankfit {

/// A placement, with the seconds that it puts on everything that a job may wait for. A swap updates them in
/// time that follows the two vertices' partners.
class TimeState {
 public:
  static constexpr Vertex vacant = ~0U;

  /// What the graph does not say.
  struct Setting {
    std::vector<double> link_bytes{};   // of other traffic; may be empty
    std::vector<double> own_seconds{};  // likewise
    double own_weight = 1;              // less where a vertex stands for several ranks
    double node_weight = 0;             // of computing, against communication
  };

  TimeState(const TimeModel& model, const FlowGraph& graph, Placement placement, const Setting& setting);

  const Placement& placement() const { return placement_; }
  Vertex occupant(Slot slot) const { return occupants_[slot.value]; }
  std::uint32_t host_of(Vertex v) const { return ports_[v].host; }

  /// The sums of the families' greatest loads.
  struct Peak {
    double communication;
    double node;
  };
  Peak peak() const;

  /// A maximum does not change when one of two equal peaks falls, so the search follows a norm in its place.
  /// This sets its power, to 2^squarings.
  void sharpen(int squarings);

  struct Value {
    double seconds;  // the sum of the families' norms
    double cost;     // J
  };
  Value value() const { return value_; }

  /// Moves the vertex to the slot, and any vertex there to its old one. `keep` or `undo` must follow.
  Value try_swap(Vertex v, Slot slot);
  void keep();
  void undo();

  /// Counts the elementary updates, as a measure of work that does not depend on a clock.
  std::uint64_t updates() const { return updates_; }

 private:
  /// The first are the links in each turn.
  enum Family : std::uint8_t { link, own = most_turns, compute, memory, families };

  /// The sum of a vertex's edges of like turns with the vertices behind one NIC.
  struct Partner {
    Port port;
    Turn turn_out;
    Turn turn_in;
    double bytes_out = 0;
    double bytes_in = 0;
    double messages_out = 0;
    double later_in = 0;  // how much longer a message from there takes after the move
  };

  void add(std::uint32_t resource, double amount);
  /// Returns the way's latency.
  double send(Port from, Port to, Turn turn, double bytes);
  void talk_within_host(Vertex v, Slot slot, const FlowEdge& one, double factor);
  void add_work(Vertex v, Slot slot, double sign);
  void change_port(Vertex v, Port from, Port to);
  std::uint32_t& place_of_partner(const FlowEdge& one);
  void move(Vertex v, Slot to);
  void put(Vertex v, Slot slot);
  double raised(double seconds, Family family) const;
  double norm_of(const std::array<double, families>& sums) const;

  struct Resource {
    double seconds = 0;
    double raised = 0;  // its term in the family's sum
    double change = 0;  // in bytes for a link, else in seconds
    double seconds_per_unit = 1;
    Family family = link;
    bool has_changed = false;
  };

  const TimeModel& model_;
  const Machine& machine_;
  const FlowGraph& graph_;
  Placement placement_;
  std::vector<Port> ports_;
  std::vector<Vertex> occupants_;
  bool has_work_;
  bool has_messages_ = false;

  std::array<std::uint32_t, families> first_{};  // resource of each family
  std::vector<Resource> resources_;
  int squarings_ = 0;
  std::array<double, families> scales_{};  // that keep the powers near 1
  std::array<double, families> sums_{};
  std::array<double, families> greatest_sums_{};  // since they were last added up afresh
  Value value_{};

  std::vector<std::uint32_t> changed_;
  std::array<double, families> new_sums_{};
  Value new_value_{};
  Vertex moved_ = vacant;
  Vertex displaced_ = vacant;
  Slot origin_;

  std::vector<Partner> partners_;
  std::vector<std::uint32_t> partner_at_;  // for each NIC and turns, its position there if it has one
  std::vector<std::uint32_t> first_nic_;   // of each host, counting those of all
  std::uint64_t updates_ = 0;
};

}  // namespace rankfit
