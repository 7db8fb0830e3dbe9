#pragma once

#include <functional>
#include <optional>

#include "core/statistics/random.hpp"
#include "measure/calibrate/message_benchmark.hpp"

namespace rankfit {

/// How quick each of these pairs of hosts is while all of them run, by any measure of which more is better.
using PairSpeeds = std::function<std::vector<double>(std::span<const Pair> hosts)>;

/// Finds the hosts that share a switch: among them, a pair stays as quick as the quickest, while a pair that
/// crosses an uplink falls below `far_share` of that. It takes up to 16 pairs for each host. Returns the
/// group of each, numbered from 0 as the hosts come, or nothing if the measurements show no clear groups.
std::optional<std::vector<std::uint32_t>> infer_groups(std::uint32_t hosts, const PairSpeeds& speeds_of,
                                                       double far_share);

/// As many pairs as these hosts make.
std::vector<Pair> random_pairs(std::vector<std::uint32_t> hosts, Random& random);

}  // namespace rankfit
