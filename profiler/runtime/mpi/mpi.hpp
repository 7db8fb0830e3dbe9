#pragma once

// mpi.h, for a library that does not link libmpi: call its functions through REAL().

#define OMPI_SKIP_MPICXX 1
#define MPICH_SKIP_MPICXX 1
#include <mpi.h>
#ifdef OPEN_MPI
#include <mpi-ext.h>
#endif

#include <cstdint>

#include "profiler/runtime/system/symbols.hpp"

#ifdef OPEN_MPI
// Open MPI's constant handles are the addresses of variables in libmpi.
#undef OMPI_PREDEFINED_GLOBAL
#define OMPI_PREDEFINED_GLOBAL(type, global) (static_cast<type>(RANKFIT_SYMBOL(global)))
#endif

namespace rankfit::runtime {

template <class Handle>
std::uintptr_t number_of(Handle handle) {
  return (std::uintptr_t)handle;  // an integer or a pointer, by the library
}

}  // namespace rankfit::runtime
