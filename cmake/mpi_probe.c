// Only ever preprocessed: the result has the MPI library's prototypes, and its name and major version.
#include <mpi.h>
// clang-format off
#if defined(OPEN_MPI)
#include <mpi-ext.h>
rankfit_mpi_is openmpi OMPI_MAJOR_VERSION
#elif defined(MPICH_VERSION) && !defined(MPI_ABI_VERSION)
rankfit_mpi_is mpich MPICH_VERSION
#elif !defined(MPICH_VERSION) && MPI_ABI_VERSION == 1
rankfit_mpi_is abi MPI_ABI_VERSION
#endif
