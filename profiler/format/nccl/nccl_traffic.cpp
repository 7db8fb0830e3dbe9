#include "profiler/format/nccl/nccl_traffic.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <set>
#include <tuple>
#include <utility>

#include "core/error.hpp"

namespace rankfit {
namespace {

using schema::NcclOperation;

void add_calls(GpuGroup& group, const NcclCounts::Calls& calls, const std::string& source) {
  // Leaves room for all kinds to add up on one edge.
  constexpr std::uint64_t most = max_volume / 4;
  const WideCount others = group.members.size() - 1;
  const WideCount bytes = calls.blocks.bytes;
  const WideCount count = calls.blocks.messages;
  const auto add = [&](Volume& sum, WideCount more_bytes, WideCount messages, WideCount limit) {
    if (sum.bytes + more_bytes > limit || sum.messages + messages > limit)
      throw InputError({source}, "an NCCL communicator has more traffic than can be counted",
                       "record the job anew");
    sum.bytes += static_cast<std::uint64_t>(more_bytes);
    sum.messages += static_cast<std::uint64_t>(messages);
  };
  switch (calls.operation) {
    case NcclOperation::allreduce:
      return add(group.on_ring, 2 * others * bytes / (others + 1), 2 * others * count, most);
    case NcclOperation::tree_allreduce:
      return add(group.on_trees, bytes, count, most);
    case NcclOperation::allgather:
    case NcclOperation::reduce_scatter:
      return add(group.on_ring, others * bytes, others * count, most);
    case NcclOperation::bcast:
      return add(group.from_root[calls.root], bytes, count, most / (others + 1));
    case NcclOperation::reduce:
      return add(group.to_root[calls.root], bytes, count, most / (others + 1));
  }
}

using CallsByKind = std::map<std::pair<NcclOperation, std::uint32_t>, Volume>;  // with the root

/// All members make the same calls, but not all hear of them.
CallsByKind most_seen(const std::map<std::uint32_t, CallsByKind>& by_position) {
  CallsByKind most;
  for (const auto& entry : by_position) {
    for (const auto& [kind, blocks] : entry.second) {
      if (blocks.bytes >= most[kind].bytes) most[kind] = blocks;
    }
  }
  return most;
}

}  // namespace

NcclTraffic::NcclTraffic(std::vector<NcclCounts> counts, std::string source)
    : counts_(std::move(counts)), source_(std::move(source)) {
  std::map<std::string, std::set<std::tuple<std::uint32_t, std::uint32_t, Rank>>> claims;
  for (const NcclCounts& one : counts_) claims[one.communicator].emplace(one.position, one.size, one.rank);
  for (const auto& [communicator, seats] : claims) {
    std::vector<Rank> members;
    for (const auto& [position, size, rank] : seats) {
      if (position == members.size() && size == seats.size()) members.push_back(rank);
    }
    if (members.size() == seats.size()) members_[communicator] = std::move(members);
  }
}

const std::vector<Rank>* NcclTraffic::members_of(const NcclCounts& counts) const {
  const auto found = members_.find(counts.communicator);
  return found != members_.end() ? &found->second : nullptr;
}

bool NcclTraffic::lacks_members() const {
  return std::ranges::any_of(counts_, [&](const NcclCounts& one) { return members_of(one) == nullptr; });
}

Traffic NcclTraffic::added_to(Traffic traffic, std::span<const std::uint32_t> hosts,
                              const Choice& choice) const {
  TrafficBuilder sends(traffic.ranks, source_);
  std::map<std::string, std::map<std::uint32_t, CallsByKind>> calls;  // by communicator and position
  for (const NcclCounts& one : counts_) {
    const std::vector<Rank>* members = members_of(one);
    if (members == nullptr || !choice.includes(one.phase)) continue;
    if (choice.sends) {
      for (const auto& [peer, volume] : one.sends)
        sends.add(one.rank, (*members)[peer], volume.bytes, volume.messages);
    }
    if (!choice.collectives || members->size() < 2) continue;
    for (const auto& [operation, root, blocks] : one.collectives) {
      Volume& sum = calls[one.communicator][one.position][{operation, root}];
      sum = {std::min(max_volume, sum.bytes + blocks.bytes),
             std::min(max_volume, sum.messages + blocks.messages)};
    }
  }
  std::map<std::vector<Rank>, GpuGroup> by_members;
  for (const auto& [communicator, by_position] : calls) {
    const std::vector<Rank>& members = members_.at(communicator);
    GpuGroup& group = by_members.try_emplace(members, GpuGroup{members}).first->second;
    for (const auto& [kind, blocks] : most_seen(by_position))
      add_calls(group, {kind.first, kind.second, blocks}, source_);
  }
  std::vector<GpuGroup> groups;
  groups.reserve(by_members.size());
  for (auto& entry : by_members) groups.push_back(std::move(entry.second));
  return with_nccl_traffic(std::move(traffic), std::move(sends).finish().flows, std::move(groups),
                           [&](const GpuGroup& group, std::uint32_t position) {
                             return MemberPlace{hosts[group.members[position].value]};
                           });
}

}  // namespace rankfit
