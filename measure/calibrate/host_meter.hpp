#pragma once

#include "measure/calibrate/message_benchmark.hpp"
#include "topology/allocation/hosts.hpp"

namespace rankfit {

/// Measures between hosts, through the ranks that a benchmark has on them.
class HostMeter {
 public:
  /// Each of these hosts has a rank, and the pairs count them in this order.
  HostMeter(MessageBenchmark& benchmark, const std::vector<Host>& hosts);

  const std::vector<std::uint32_t>& ranks_on(std::uint32_t host) const { return ranks_[host]; }

  std::vector<double> latencies(std::span<const Pair> hosts);

  /// With up to two ranks on each side, since one core may not fill a NIC. It takes longer on slow links.
  std::vector<double> rates(std::span<const Pair> hosts);

  std::size_t pairs_measured() const { return pairs_measured_; }

 private:
  MessageBenchmark& benchmark_;
  std::vector<std::vector<std::uint32_t>> ranks_;
  std::size_t pairs_measured_ = 0;
  double seconds_ = 0.2;
};

}  // namespace rankfit
