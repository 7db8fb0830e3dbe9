#include "profiler/format/collectives/algorithm_choice.hpp"

#include <array>

namespace rankfit {

std::span<const Operation> operations() {
  using namespace algorithms;
  static constexpr std::array table{
      Operation{"barrier", open_mpi::barrier, dissemination},
      Operation{"bcast", open_mpi::bcast, mpich::bcast},
      Operation{"reduce", open_mpi::reduce, mpich::reduce},
      Operation{"allreduce", open_mpi::allreduce, mpich::allreduce},
      Operation{"scan", chain, doubling_scan},
      Operation{"exscan", chain, doubling_scan},
      Operation{"reduce_scatter", open_mpi::reduce_scatter, mpich::reduce_scatter},
      Operation{"reduce_scatter_block", open_mpi::reduce_scatter_block, mpich::reduce_scatter},
      Operation{"gather", open_mpi::gather, backwards<binomial_scatter>},
      Operation{"scatter", open_mpi::scatter, binomial_scatter},
      Operation{"allgather", open_mpi::allgather, mpich::allgather},
      Operation{"allgatherv", open_mpi::allgatherv, mpich::allgather},
      Operation{"alltoall", open_mpi::alltoall, mpich::alltoall},
      Operation{"alltoallv", nullptr, nullptr},
  };
  return table;
}

}  // namespace rankfit
