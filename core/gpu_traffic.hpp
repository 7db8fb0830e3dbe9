#pragma once

#include <functional>
#include <map>
#include <span>
#include <vector>

#include "core/traffic.hpp"

// NCCL lays its rings and trees over the hosts, so who sends to whom in its collectives follows the
// placement.
namespace rankfit {

/// The collectives of the communicators that have one list of members.
struct GpuGroup {
  std::vector<Rank> members;  // in NCCL's order; a rank that drives several GPUs is there for each
  Volume on_ring{};           // from each member to the next
  Volume on_trees{};          // up and down, as the buffers of all-reduces
  std::map<std::uint32_t, Volume> from_root{};  // by the root's position: round the ring, but not back to it
  std::map<std::uint32_t, Volume> to_root{};
};

struct GpuTraffic {
  std::vector<Flow> sends;  // in order
  std::vector<GpuGroup> groups;
  std::vector<Flow> other_flows;  // all that is not between GPUs, in order
  /// It is a telling part of the traffic, and the ranks' times count the waits for it as computing.
  bool is_untimed = false;
};

/// Where a member is. Those of a host follow each other by `order`, and then by their positions.
struct MemberPlace {
  std::uint32_t host;
  std::uint32_t order = 0;
};
using PlaceOfMember = std::function<MemberPlace(const GpuGroup& group, std::uint32_t position)>;

/// A group's ranks, host by host, in the order of its ring.
class GroupLayout {
 public:
  GroupLayout(const GpuGroup& group, const PlaceOfMember& place_of);

  /// Visits each edge of the ring and the trees that carries anything, with the numbers of its ends' hosts in
  /// this layout.
  using VisitEdge = std::function<void(const Flow& flow, std::size_t from_host, std::size_t to_host)>;
  void for_each_edge(const VisitEdge& visit) const;

  /// The positions of one host's members.
  std::span<const std::uint32_t> members_on(std::size_t host) const { return hosts_[host]; }

 private:
  void visit_ring(const VisitEdge& visit) const;
  void visit_trees(const VisitEdge& visit) const;

  const GpuGroup& group_;
  std::vector<std::vector<std::uint32_t>> hosts_;
};

/// Adds NCCL's traffic to traffic that has none, with the members at these places.
Traffic with_nccl_traffic(Traffic traffic, std::vector<Flow> sends, std::vector<GpuGroup> groups,
                          const PlaceOfMember& place_of);

/// For MPI messages that go from GPU to GPU.
Traffic as_gpu_traffic(Traffic traffic);

inline bool has_untimed_part(const Traffic& traffic) { return traffic.gpu && traffic.gpu->is_untimed; }
inline bool follows_placement(const Traffic& traffic) { return traffic.gpu && !traffic.gpu->groups.empty(); }

/// The same traffic with the members at other places.
Traffic with_members_at(const Traffic& traffic, const PlaceOfMember& place_of);

/// The same, as if all shared one host, and so whatever the placement.
Traffic in_members_order(const Traffic& traffic);

}  // namespace rankfit
