#include "measure/calibrate/host_meter.hpp"

#include <algorithm>

namespace rankfit {

HostMeter::HostMeter(MessageBenchmark& benchmark, const std::vector<Host>& hosts)
    : benchmark_(benchmark), ranks_(hosts.size()) {
  const HostIndex index(hosts);
  for (std::uint32_t rank = 0; rank < benchmark.hosts().size(); ++rank)
    ranks_[index.find(benchmark.hosts()[rank], {"the launch line"})].push_back(rank);
}

std::vector<double> HostMeter::latencies(std::span<const Pair> hosts) {
  std::vector<Pair> ranks;
  for (const Pair& pair : hosts) ranks.push_back({ranks_[pair.from].front(), ranks_[pair.to].front()});
  pairs_measured_ += hosts.size();
  return benchmark_.latencies(ranks);
}

std::vector<double> HostMeter::rates(std::span<const Pair> hosts) {
  constexpr std::size_t most_lanes = 2;
  constexpr double telling_bytes = 100e3;
  constexpr double most_seconds = 1;
  std::vector<Pair> ranks;
  std::vector<std::size_t> owners;
  for (std::size_t i = 0; i < hosts.size(); ++i) {
    const std::vector<std::uint32_t>& senders = ranks_[hosts[i].from];
    const std::vector<std::uint32_t>& receivers = ranks_[hosts[i].to];
    for (std::size_t lane = 0; lane < std::min({most_lanes, senders.size(), receivers.size()}); ++lane) {
      ranks.push_back({senders[lane], receivers[lane]});
      owners.push_back(i);
    }
  }
  pairs_measured_ += hosts.size();
  for (;;) {
    std::vector<double> sums(hosts.size(), 0);
    const std::vector<double> values = benchmark_.rates(ranks, seconds_);
    for (std::size_t i = 0; i < values.size(); ++i) sums[owners[i]] += values[i];
    const double needed = sums.empty() ? 0 : std::min(most_seconds, telling_bytes / std::ranges::min(sums));
    if (needed < 1.5 * seconds_) return sums;
    seconds_ = needed;
  }
}

}  // namespace rankfit
