#include "core/traffic.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "core/error.hpp"

namespace rankfit {

void for_each_pair(const Traffic& traffic, const std::function<void(const Flow&)>& visit) {
  if (traffic.all_to_alls.empty()) {
    for (const Flow& flow : traffic.flows) visit(flow);
    return;
  }
  std::vector<std::vector<const AllToAll*>> all_to_alls_of(traffic.ranks);
  for (const AllToAll& all_to_all : traffic.all_to_alls) {
    for (const Rank member : all_to_all.members) all_to_alls_of[member.value].push_back(&all_to_all);
  }
  auto flow = traffic.flows.begin();
  for (Rank from; from.value < traffic.ranks; ++from.value) {
    TrafficBuilder row(traffic.ranks, "the traffic");
    for (; flow != traffic.flows.end() && flow->from == from; ++flow) {
      row.add(from, flow->to, flow->volume.bytes, flow->volume.messages);
    }
    for (const AllToAll* all_to_all : all_to_alls_of[from.value]) {
      for (const Rank to : all_to_all->members) {
        if (to != from) row.add(from, to, all_to_all->per_pair.bytes, all_to_all->per_pair.messages);
      }
    }
    for (const Flow& pair : std::move(row).finish().flows) visit(pair);
  }
}

std::size_t most_sampled_partners(const Traffic& traffic) {
  constexpr std::size_t most_pairs = 1 << 20;
  constexpr std::size_t least_partners = 3;  // with fewer, the sample may fall apart
  std::size_t members = 1;
  for (const AllToAll& all_to_all : traffic.all_to_alls) members += all_to_all.members.size();
  return std::max(least_partners, most_pairs / members);
}

TrafficBuilder::TrafficBuilder(std::uint32_t ranks, std::string source)
    : TrafficBuilder(Traffic{ranks, {}, {}}, std::move(source)) {}

TrafficBuilder::TrafficBuilder(Traffic start, std::string source)
    : traffic_(std::move(start)), source_(std::move(source)), merged_(traffic_.flows.size()) {
  for (AllToAll& all_to_all : std::exchange(traffic_.all_to_alls, {})) {
    all_to_alls_.emplace(std::move(all_to_all.members), all_to_all.per_pair);
  }
}

void TrafficBuilder::increase(Volume& volume, WideCount bytes, WideCount messages) const {
  if (bytes > max_volume - volume.bytes || messages > max_volume - volume.messages) {
    throw InputError({source_},
                     fmt::format("the traffic of one pair of ranks adds up to more than {}", max_volume),
                     "scale the values down");
  }
  volume.bytes += static_cast<std::uint64_t>(bytes);
  volume.messages += static_cast<std::uint64_t>(messages);
}

void TrafficBuilder::add(Rank from, Rank to, WideCount bytes, WideCount messages) {
  if (bytes == 0 && messages == 0) return;
  increase(traffic_.flows.emplace_back(Flow{from, to, {}}).volume, bytes, messages);
  constexpr std::size_t least_batch = 1 << 16;
  if (traffic_.flows.size() >= 2 * merged_ + least_batch) merge_pairs();
}

void TrafficBuilder::add_all_to_all(std::vector<Rank> members, WideCount bytes_per_pair,
                                    WideCount messages_per_pair) {
  if (members.size() < 2 || (bytes_per_pair == 0 && messages_per_pair == 0)) return;
  std::ranges::sort(members);
  increase(all_to_alls_[std::move(members)], bytes_per_pair, messages_per_pair);
}

void TrafficBuilder::merge_pairs() {
  const auto key = [](const Flow& flow) { return std::uint64_t{flow.from.value} << 32 | flow.to.value; };
  const auto earlier = [&](const Flow& a, const Flow& b) { return key(a) < key(b); };
  std::vector<Flow>& flows = traffic_.flows;
  const auto fresh = flows.begin() + static_cast<std::ptrdiff_t>(merged_);
  // Most inputs give one sender after the other, and their short rows are quicker to sort than the whole.
  const auto rest =
      std::is_sorted_until(fresh, flows.end(), [](const Flow& a, const Flow& b) { return a.from < b.from; });
  for (auto row = fresh; row != rest;) {
    const auto end = std::find_if(row, rest, [&](const Flow& flow) { return flow.from != row->from; });
    if (!std::is_sorted(row, end, earlier)) std::sort(row, end, earlier);
    row = end;
  }
  std::sort(rest, flows.end(), earlier);
  std::inplace_merge(fresh, rest, flows.end(), earlier);
  std::inplace_merge(flows.begin(), fresh, flows.end(), earlier);
  merged_ = 0;
  for (const Flow& flow : flows) {
    if (merged_ > 0 && key(flows[merged_ - 1]) == key(flow)) {
      increase(flows[merged_ - 1].volume, flow.volume.bytes, flow.volume.messages);
    } else {
      flows[merged_++] = flow;
    }
  }
  flows.resize(merged_);
}

Traffic TrafficBuilder::finish() && {
  merge_pairs();
  for (const auto& [members, per_pair] : all_to_alls_) traffic_.all_to_alls.push_back({members, per_pair});
  return std::move(traffic_);
}

}  // namespace rankfit
