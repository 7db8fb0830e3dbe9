#include "profiler/format/otf2/otf2_collectives.hpp"

namespace rankfit {

std::optional<NamedCall> named(const CollectiveEvent& call, std::size_t size, bool is_summed) {
  const std::uint64_t block = !is_summed ? call.sent : call.sent / (call.sent % size == 0 ? size : size - 1);
  switch (call.kind) {
    case OTF2_COLLECTIVE_OP_BARRIER:
      return {{"barrier", 0}};
    case OTF2_COLLECTIVE_OP_BCAST:
      return {{"bcast", call.received}};
    case OTF2_COLLECTIVE_OP_SCATTER:
      return {{"scatter", call.received}};
    case OTF2_COLLECTIVE_OP_SCATTERV:
      return {{"scatterv", call.received}};
    case OTF2_COLLECTIVE_OP_REDUCE:
      return {{"reduce", call.sent}};
    case OTF2_COLLECTIVE_OP_GATHER:
      return {{"gather", call.sent}};
    case OTF2_COLLECTIVE_OP_GATHERV:
      return {{"gatherv", call.sent}};
    case OTF2_COLLECTIVE_OP_ALLREDUCE:
      return {{"allreduce", block}};
    case OTF2_COLLECTIVE_OP_ALLGATHER:
      return {{"allgather", block}};
    case OTF2_COLLECTIVE_OP_ALLTOALL:
      return {{"alltoall", block}};
    case OTF2_COLLECTIVE_OP_SCAN:
      return {{"scan", block}};
    case OTF2_COLLECTIVE_OP_EXSCAN:
      return {{"exscan", call.sent / (is_summed ? size - 1 : 1)}};
    case OTF2_COLLECTIVE_OP_ALLGATHERV:
      return {{"allgatherv", call.received / size}};
    case OTF2_COLLECTIVE_OP_REDUCE_SCATTER:
      return {{"reduce_scatter", call.sent / size}};
    case OTF2_COLLECTIVE_OP_REDUCE_SCATTER_BLOCK:
      return {{"reduce_scatter_block", block}};
    case OTF2_COLLECTIVE_OP_ALLTOALLV:
    case OTF2_COLLECTIVE_OP_ALLTOALLW:
      return {{"alltoallv", call.sent / size}};
    default:
      return std::nullopt;
  }
}

}  // namespace rankfit
