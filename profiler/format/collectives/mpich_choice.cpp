#include <bit>

#include "profiler/format/collectives/algorithm_choice.hpp"

// The defaults of MPICH 4.0.2. It runs some of them among one leader for each node, which depends on the
// placement and so is left out.
namespace rankfit::mpich {
namespace {

using namespace algorithms;

constexpr std::uint64_t kib = 1024;

bool total_is_under(const Pattern& pattern, std::uint64_t bytes) {
  return WideCount{pattern.block_bytes()} * pattern.size() < bytes;
}

/// Whether there is at least one double for each part of a butterfly.
bool can_be_split(const Pattern& pattern) {
  return pattern.block_bytes() / sizeof(double) >= std::bit_floor(pattern.size());
}

}  // namespace

void bcast(const Pattern& pattern) {
  if (pattern.size() < 8 || pattern.block_bytes() <= 12 * kib) return binomial_tree(pattern);
  const bool doubles = std::has_single_bit(pattern.size()) && pattern.block_bytes() <= 512 * kib;
  (doubles ? scatter_doubling_bcast : scatter_ring_bcast)(pattern);
}

void reduce(const Pattern& pattern) {
  (pattern.block_bytes() > 2 * kib && can_be_split(pattern) ? scatter_gather_reduce
                                                            : backwards<binomial_tree>)(pattern);
}

void allreduce(const Pattern& pattern) {
  (can_be_split(pattern) ? halving_doubling_allreduce : doubling_allreduce)(pattern);
}

void reduce_scatter(const Pattern& pattern) {
  (total_is_under(pattern, 512 * kib) ? halving_reduce_scatter : direct_alltoall)(pattern);
}

void allgather(const Pattern& pattern) {
  (total_is_under(pattern, (std::has_single_bit(pattern.size()) ? 512 : 80) * kib) ? doubling_allgather
                                                                                   : ring)(pattern);
}

void alltoall(const Pattern& pattern) {
  (pattern.size() >= 8 && pattern.block_bytes() <= 256 ? bruck_alltoall : direct_alltoall)(pattern);
}

}  // namespace rankfit::mpich
