#include "mapper/search_traffic.hpp"

#include <algorithm>
#include <map>

#include "core/gpu_traffic.hpp"
#include "mapper/heavy_pairs.hpp"
#include "mapper/time_portfolio.hpp"

namespace rankfit {
namespace {

/// With runs of members on one host each. A placement that keeps such a ring short leaves it as it is.
Traffic with_members_in_runs(const MapRequest& request) {
  std::map<const GpuGroup*, std::uint32_t> run_lengths;
  for (const GpuGroup& group : request.traffic.gpu->groups) {
    std::map<std::uint32_t, std::uint32_t> on_host;
    for (const Rank rank : group.members)
      run_lengths[&group] =
          std::max(run_lengths[&group], ++on_host[request.machine.host_of(request.baseline[rank.value])]);
  }
  return with_members_at(request.traffic, [&](const GpuGroup& group, std::uint32_t position) {
    return MemberPlace{position / run_lengths.at(&group)};
  });
}

/// Each rank sends the next of its host more than any host sends at all.
Traffic with_hosts_bound_together(Traffic traffic, const MapRequest& request) {
  const std::vector<std::vector<Rank>> hosts = request.machine.ranks_by_slot(request.baseline);
  const WideCount bytes =
      std::min<WideCount>(busiest_node_bytes(traffic, request.machine, request.baseline), max_volume / 4);
  TrafficBuilder builder(std::move(traffic), "the traffic");
  for (const std::vector<Rank>& ranks : hosts) {
    for (std::size_t i = 1; i < ranks.size(); ++i) builder.add(ranks[i - 1], ranks[i], bytes, 0);
  }
  return std::move(builder).finish();
}

}  // namespace

std::optional<SearchTraffic> traffic_for_search(const MapRequest& request) {
  if (follows_placement(request.traffic) || request.constraints.keeps_hosts_whole) {
    Traffic traffic = follows_placement(request.traffic) ? with_members_in_runs(request) : request.traffic;
    traffic.gpu.reset();
    if (request.constraints.keeps_hosts_whole)
      traffic = with_hosts_bound_together(std::move(traffic), request);
    return SearchTraffic{std::move(traffic), false};
  }
  if (request.chain.steps.front()->role != Role::portfolio || request.search.effort == Effort::strong)
    return std::nullopt;
  const bool counts_messages = request.objective == Objective::time;
  std::optional<Traffic> heavy =
      heavy_pairs_of(request.traffic,
                     counts_messages ? shared_bytes_per_message(request.machine, request.traffic.ranks) : 0);
  return heavy ? std::optional(SearchTraffic{std::move(*heavy), true}) : std::nullopt;
}

}  // namespace rankfit
