#include "core/gpu_traffic.hpp"

#include <algorithm>
#include <bit>
#include <unordered_map>
#include <utility>

namespace rankfit {
namespace {

/// In the binary tree over `count` nodes in which the odd ones are the leaves, and 0 is the root.
std::size_t parent_in_tree(std::size_t node, std::size_t count) {
  const std::size_t lowest_bit = std::size_t{1} << std::countr_zero(node);
  const std::size_t above = (node - lowest_bit) | (2 * lowest_bit);
  return above < count ? above : node - lowest_bit;
}

Volume sum_of(const std::map<std::uint32_t, Volume>& by_root) {
  Volume sum;
  for (const auto& [root, volume] : by_root) sum = {sum.bytes + volume.bytes, sum.messages + volume.messages};
  return sum;
}

Volume volume_at(const std::map<std::uint32_t, Volume>& by_root, std::uint32_t root) {
  const auto found = by_root.find(root);
  return found != by_root.end() ? found->second : Volume{};
}

double bytes_in(const Traffic& traffic) {
  double bytes = 0;
  for (const Flow& flow : traffic.flows) bytes += static_cast<double>(flow.volume.bytes);
  for (const AllToAll& all : traffic.all_to_alls)
    bytes += static_cast<double>(all.per_pair.bytes) *
             static_cast<double>(all.members.size() * (all.members.size() - 1));
  return bytes;
}

}  // namespace

/// NCCL numbers the hosts by their first members.
GroupLayout::GroupLayout(const GpuGroup& group, const PlaceOfMember& place_of) : group_(group) {
  std::unordered_map<std::uint32_t, std::size_t> numbers;
  std::vector<std::uint32_t> orders;
  for (std::uint32_t position = 0; position < group.members.size(); ++position) {
    const MemberPlace place = place_of(group, position);
    const auto [number, is_new] = numbers.try_emplace(place.host, hosts_.size());
    (is_new ? hosts_.emplace_back() : hosts_[number->second]).push_back(position);
    orders.push_back(place.order);
  }
  for (std::vector<std::uint32_t>& members : hosts_)
    std::ranges::stable_sort(members, {}, [&](std::uint32_t position) { return orders[position]; });
}

void GroupLayout::for_each_edge(const VisitEdge& visit) const {
  if (group_.members.size() < 2) return;
  visit_ring(visit);
  if (group_.on_trees.messages > 0) visit_trees(visit);
}

void GroupLayout::visit_ring(const VisitEdge& visit) const {
  const Volume outwards = sum_of(group_.from_root);
  const Volume inwards = sum_of(group_.to_root);
  for (std::size_t host = 0; host < hosts_.size(); ++host) {
    for (std::size_t i = 0; i < hosts_[host].size(); ++i) {
      const bool is_last = i + 1 == hosts_[host].size();
      const std::size_t next_host = is_last ? (host + 1) % hosts_.size() : host;
      const std::uint32_t from = hosts_[host][i];
      const std::uint32_t to = hosts_[next_host][is_last ? 0 : i + 1];
      const auto total = [&](std::uint64_t Volume::*part) {
        return group_.on_ring.*part + outwards.*part - volume_at(group_.from_root, to).*part + inwards.*part -
               volume_at(group_.to_root, from).*part;
      };
      if (const Volume volume{total(&Volume::bytes), total(&Volume::messages)}; volume.messages > 0)
        visit({group_.members[from], group_.members[to], volume}, host, next_host);
    }
  }
}

/// The members of a host are a chain. Each of two trees over the hosts takes half of the buffer, and the
/// leaves of one are the inner nodes of the other: it is the first one mirrored, or shifted by a host.
void GroupLayout::visit_trees(const VisitEdge& visit) const {
  const auto both_ways = [&](std::uint32_t a, std::size_t host_a, std::uint32_t b, std::size_t host_b,
                             Volume volume) {
    visit({group_.members[a], group_.members[b], volume}, host_a, host_b);
    visit({group_.members[b], group_.members[a], volume}, host_b, host_a);
  };
  const Volume& whole = group_.on_trees;
  const std::size_t count = hosts_.size();
  for (std::size_t host = 0; host < count; ++host) {
    for (std::size_t i = 1; i < hosts_[host].size(); ++i)
      both_ways(hosts_[host][i - 1], host, hosts_[host][i], host, whole);
  }
  for (const bool is_second : {false, true}) {
    const auto host_at = [&](std::size_t node) {
      return !is_second ? node : count % 2 == 0 ? count - 1 - node : (node + 1) % count;
    };
    const Volume half{(whole.bytes + (is_second ? 0 : 1)) / 2, whole.messages};
    for (std::size_t node = 1; node < count; ++node) {
      const std::size_t child = host_at(node);
      const std::size_t parent = host_at(parent_in_tree(node, count));
      both_ways(hosts_[child].front(), child, hosts_[parent].front(), parent, half);
    }
  }
}

Traffic with_nccl_traffic(Traffic traffic, std::vector<Flow> sends, std::vector<GpuGroup> groups,
                          const PlaceOfMember& place_of) {
  constexpr double telling_share = 0.01;
  if (sends.empty() && groups.empty()) return traffic;
  const double of_mpi = bytes_in(traffic);
  const auto gpu =
      std::make_shared<GpuTraffic>(GpuTraffic{std::move(sends), std::move(groups), std::move(traffic.flows)});
  traffic.gpu = gpu;
  traffic = with_members_at(traffic, place_of);
  gpu->is_untimed = bytes_in(traffic) > (1 + telling_share) * of_mpi;
  return traffic;
}

Traffic as_gpu_traffic(Traffic traffic) {
  traffic.gpu = std::make_shared<GpuTraffic>(GpuTraffic{traffic.flows, {}, {}});
  return traffic;
}

Traffic with_members_at(const Traffic& traffic, const PlaceOfMember& place_of) {
  if (!traffic.gpu) return traffic;
  TrafficBuilder builder({traffic.ranks, traffic.gpu->other_flows, traffic.all_to_alls, traffic.gpu},
                         "the traffic");
  const auto add = [&](const Flow& flow, auto... /*hosts*/) {
    builder.add(flow.from, flow.to, flow.volume.bytes, flow.volume.messages);
  };
  std::ranges::for_each(traffic.gpu->sends, add);
  for (const GpuGroup& group : traffic.gpu->groups) GroupLayout(group, place_of).for_each_edge(add);
  return std::move(builder).finish();
}

Traffic in_members_order(const Traffic& traffic) {
  return with_members_at(traffic, [](const GpuGroup&, std::uint32_t) { return MemberPlace{0}; });
}

}  // namespace rankfit
