#pragma once

#include <span>
#include <string_view>

#include "core/mpi_library.hpp"
#include "profiler/format/collectives/algorithms.hpp"

namespace rankfit {

/// A kind of collective in a profile, and how the two families of MPI libraries run it.
struct Operation {
  std::string_view name;
  Algorithm* in_open_mpi;
  Algorithm* in_mpich;

  /// Each member has a series of its own, as its root: what it sent to each of the others.
  bool is_stored_by_row() const { return in_open_mpi == nullptr; }

  Algorithm* algorithm(const MpiLibrary& library) const {
    return library.vendor == MpiLibrary::Vendor::open_mpi ? in_open_mpi : in_mpich;
  }
};

std::span<const Operation> operations();

namespace open_mpi {
Algorithm barrier, bcast, reduce, allreduce, reduce_scatter, reduce_scatter_block, gather, scatter, allgather,
    allgatherv, alltoall;
}

namespace mpich {
Algorithm bcast, reduce, allreduce, reduce_scatter, allgather, alltoall;
}

}  // namespace rankfit
