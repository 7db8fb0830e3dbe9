#pragma once

// mpi.h, for a library that does not link libmpi: call its functions through REAL().

#define OMPI_SKIP_MPICXX 1
#define MPICH_SKIP_MPICXX 1
#include <mpi.h>
#ifdef OPEN_MPI
#include <mpi-ext.h>
#endif

#include <dlfcn.h>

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

/// A library with an ABI of its own may have this function too, and then answers -1.
inline int version_of_standard_abi() {
  int major = -1;
  int minor = -1;
  if (library_defines("PMPI_Abi_get_version"))
    reinterpret_cast<int (*)(int*, int*)>(RANKFIT_SYMBOL(PMPI_Abi_get_version))(&major, &minor);
  return major;
}

/// With the handles and constants of another ABI, a wrapper would crash the program or miscount.
inline bool library_has_our_abi() {
#ifdef RANKFIT_STANDARD_ABI
  return version_of_standard_abi() == MPI_ABI_VERSION;
#else
  if (version_of_standard_abi() > 0) return false;
  const bool is_open_mpi = library_defines("ompi_mpi_comm_world");
#ifdef OPEN_MPI
  return is_open_mpi;
#else
  return !is_open_mpi && library_defines("MPIR_Dup_fn");
#endif
#endif
}

/// Cheap in a process without MPI.
inline bool links_library_of_our_abi() {
  const bool links_mpi = ::dlsym(RTLD_NEXT, "PMPI_Get_library_version") != nullptr;
  ::dlerror();
  return links_mpi && library_has_our_abi();
}

/// Not if a stub's MPI_Init stands before that of the real library, and not in a job that was spawned.
inline bool has_started_a_launched_world() {
  int is_initialised = 0;
  REAL(PMPI_Initialized)(&is_initialised);
  if (is_initialised == 0) return false;
  MPI_Comm parent{};
  REAL(PMPI_Comm_get_parent)(&parent);
  return parent == MPI_COMM_NULL;
}

}  // namespace rankfit::runtime
