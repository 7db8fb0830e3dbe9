#include "model/replay/unsampled_traffic.hpp"

#include <algorithm>
#include <numeric>
#include <utility>

namespace rankfit {

Traffic unsampled_part(const Traffic& traffic, std::span<const Stretch> sample) {
  std::vector<double> seen(traffic.flows.size(), 0);
  const auto pair_of = [](const Flow& flow) { return std::pair(flow.from, flow.to); };
  const auto see = [&](std::pair<Rank, Rank> pair, double bytes) {
    const auto found = std::ranges::lower_bound(traffic.flows, pair, {}, pair_of);
    if (found != traffic.flows.end() && pair_of(*found) == pair) seen[found - traffic.flows.begin()] += bytes;
  };
  for (const Stretch& stretch : sample) {
    for (const Stretch::Message& message : stretch.messages) see({message.from, message.to}, message.bytes);
    std::vector<double> calls(stretch.patterns.size(), 0);
    for (const Stretch::Collective& call : stretch.collectives) ++calls[call.pattern];
    for (std::size_t i = 0; i < calls.size(); ++i) {
      for (const Flow& flow : stretch.patterns[i].traffic.flows)
        see(pair_of(flow), calls[i] * static_cast<double>(flow.volume.bytes));
    }
  }
  const auto bytes_of = [](const Flow& flow) { return static_cast<double>(flow.volume.bytes); };
  const double all =
      std::transform_reduce(traffic.flows.begin(), traffic.flows.end(), 0.0, std::plus(), bytes_of);
  const double all_seen = std::reduce(seen.begin(), seen.end());
  Traffic rest{traffic.ranks, {}, {}};
  double unseen = 0;
  for (std::size_t i = 0; i < traffic.flows.size(); ++i) {
    // A barrier's few bytes do not stand for a pair's large messages.
    if (20 * seen[i] * all <= bytes_of(traffic.flows[i]) * all_seen)
      unseen += bytes_of(rest.flows.emplace_back(traffic.flows[i]));
  }
  if (100 * unseen <= all) rest.flows.clear();
  return rest;
}

}  // namespace rankfit
