#pragma once

#include <cstdint>
#include <span>

#include "core/traffic.hpp"

namespace rankfit {

/// Calls of one collective on one communicator, with one root and of about one size.
struct Series {
  std::uint32_t root;
  std::uint64_t bytes;  // of one member's block, summed over the calls
  std::uint64_t calls;
};

/// Takes the messages of one call, and books them for a whole series. Members are numbered from the root on.
class Pattern {
 public:
  Pattern(std::span<const Rank> members, const Series& series, TrafficBuilder& traffic)
      : members_(members), series_(series), traffic_(&traffic) {}

  std::uint32_t size() const { return static_cast<std::uint32_t>(members_.size()); }

  /// Together, the messages carry `blocks` blocks.
  void send(std::uint32_t from, std::uint32_t to, std::uint64_t blocks = 1, std::uint64_t messages = 1) const;

  /// One block from every member to every other.
  void send_all_to_all() const;

  /// The same series with every message going the other way.
  Pattern reversed() const;

  /// The same series with blocks that are `numerator / denominator` as large.
  Pattern scaled(std::uint64_t numerator, std::uint64_t denominator) const;

 private:
  std::span<const Rank> members_;
  Series series_;
  TrafficBuilder* traffic_;
  std::uint64_t numerator_ = 1;
  std::uint64_t denominator_ = 1;
  bool reversed_ = false;
};

using Algorithm = void(const Pattern& pattern);

/// The messages that the textbook algorithms send.
namespace algorithms {

Algorithm dissemination, recursive_doubling, chain;
Algorithm binomial_bcast, scatter_allgather_bcast, binomial_reduce, scatter_gather_reduce;
Algorithm halving_doubling_allreduce, halving_reduce_scatter, ring;
Algorithm binomial_scatter, binomial_gather;
Algorithm bruck_allgather, doubling_allgather, bruck_alltoall, direct_alltoall;

}  // namespace algorithms
}  // namespace rankfit
