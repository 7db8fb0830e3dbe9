#pragma once

#include <vector>

#include "core/traffic.hpp"

namespace rankfit {

/// A short summary of a run's traffic, by which two runs of any size and length can be compared.
struct TrafficSignature {
  double bytes = 0;
  double messages = 0;
  double message_size = 0;  // the geometric mean over the pairs, weighted by their bytes
  /// A random projection of the square roots of the pairs' shares. It keeps their Hellinger distances.
  std::vector<int> partners;

  /// A measure of how much work the run did.
  double volume() const;
};

TrafficSignature signature_of(const Traffic& traffic);

/// The same partners and message sizes, but for the noise of a simulation. Only such runs show that a
/// difference between two jobs does not count.
bool is_same_traffic(const TrafficSignature& a, const TrafficSignature& b);

/// Near enough for one placement to serve both.
bool is_like_traffic(const TrafficSignature& a, const TrafficSignature& b);

/// The same, with messages of any size, as a small test and the real job may have.
bool has_like_partners(const TrafficSignature& a, const TrafficSignature& b);

}  // namespace rankfit
