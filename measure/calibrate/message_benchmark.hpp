#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <vector>

namespace rankfit {

/// A sender and a receiver: two ranks, or two hosts.
struct Pair {
  std::uint32_t from;
  std::uint32_t to;
};

/// Ranks on a machine that time messages. All pairs of one call run at once, and no rank is in two of them.
class MessageBenchmark {
 public:
  virtual ~MessageBenchmark() = default;

  /// Of each rank.
  virtual const std::vector<std::string>& hosts() const = 0;

  /// Seconds for a small message, one way.
  virtual std::vector<double> latencies(std::span<const Pair> ranks) = 0;

  /// Bytes a second, over that time.
  virtual std::vector<double> rates(std::span<const Pair> ranks, double seconds) = 0;

  /// Bytes a second that each of these ranks moves through memory, while all of them do.
  virtual std::vector<double> memory_rates(std::span<const std::uint32_t> ranks) = 0;

  /// Returns whether the rank may run on that CPU, and now does.
  virtual bool bind(std::uint32_t rank, std::uint32_t cpu) = 0;
};

}  // namespace rankfit
