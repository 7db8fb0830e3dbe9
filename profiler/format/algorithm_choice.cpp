#include "profiler/format/algorithm_choice.hpp"

#include <array>

namespace rankfit {
namespace {

using namespace algorithms;

template <Algorithm* algorithm>
Algorithm* always(Shape /*shape*/) {
  return algorithm;
}

template <Algorithm* small, std::uint64_t most_bytes, Algorithm* large>
Algorithm* by_block(Shape shape) {
  return shape.block_bytes <= most_bytes ? small : large;
}

template <Algorithm* small, std::uint64_t most_bytes, Algorithm* large>
Algorithm* by_total(Shape shape) {
  return shape.block_bytes <= most_bytes / shape.ranks ? small : large;
}

}  // namespace

std::span<const Operation> operations() {
  static constexpr std::array table{
      Operation{"barrier", always<dissemination>},
      Operation{"bcast", by_block<binomial_bcast, 12288, scatter_allgather_bcast>},
      Operation{"reduce", by_block<binomial_reduce, 2048, scatter_gather_reduce>},
      Operation{"allreduce", by_block<recursive_doubling, 2048, halving_doubling_allreduce>},
      Operation{"scan", always<chain>},
      Operation{"exscan", always<chain>},
      Operation{"reduce_scatter", by_total<halving_reduce_scatter, 524288, ring>},
      Operation{"gather", always<binomial_gather>},
      Operation{"scatter", always<binomial_scatter>},
      Operation{"allgather", by_total<doubling_allgather, 524288, ring>},
      Operation{"allgatherv", by_total<doubling_allgather, 524288, ring>},
      Operation{"alltoall", by_block<bruck_alltoall, 256, direct_alltoall>},
      Operation{"alltoallv", nullptr},
  };
  return table;
}

}  // namespace rankfit
