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

  /// The mean over the calls.
  std::uint64_t block_bytes() const {
    return static_cast<std::uint64_t>(WideCount{series_.bytes} * numerator_ / denominator_ / series_.calls);
  }

  /// The root's position in the communicator.
  std::uint32_t root() const { return series_.root; }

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

/// The messages that the algorithms of MPI libraries send. Segments of a message count as one.
namespace algorithms {

// Trees that carry one block from the root to everyone. A reduction goes up the same trees.
Algorithm flat_tree, chain, binary_tree, in_order_tree;
Algorithm binomial_tree;              // a member's subtree is the members that follow it
Algorithm interleaved_binomial_tree;  // the root's first children are its nearest
Algorithm four_nomial_tree;

Algorithm split_binary_bcast, scatter_doubling_bcast, scatter_ring_bcast, scatter_gather_reduce;
Algorithm dissemination, doubling_barrier, doubling_scan;
Algorithm doubling_allreduce, ring_allreduce, halving_doubling_allreduce,
    halving_doubling_allreduce_by_halves;
Algorithm halving_reduce_scatter, mirrored_halving_reduce_scatter, doubling_reduce_scatter,
    butterfly_reduce_scatter;
Algorithm binomial_scatter, synchronised_gather;
Algorithm ring, bruck_allgather, doubling_allgather, neighbour_allgather;
Algorithm bruck_alltoall, direct_alltoall;

template <Algorithm* algorithm>
void backwards(const Pattern& pattern) {
  algorithm(pattern.reversed());
}

template <Algorithm* first, Algorithm* second>
void both(const Pattern& pattern) {
  first(pattern);
  second(pattern);
}

/// With the blocks of all members as one.
template <Algorithm* algorithm>
void on_all_blocks(const Pattern& pattern) {
  algorithm(pattern.scaled(pattern.size(), 1));
}

}  // namespace algorithms
}  // namespace rankfit
