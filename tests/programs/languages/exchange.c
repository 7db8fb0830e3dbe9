// A plug-in for deep_host.c.
#include <mpi.h>
#include <stddef.h>

void start(void) { MPI_Init(NULL, NULL); }

// Two ranks send each other 1000 bytes, and 24 more by the name that Fortran's bindings call.
void exchange(void) {
  static char bytes[1000];
  int rank = 0;
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  MPI_Sendrecv_replace(bytes, 1000, MPI_CHAR, 1 - rank, 0, 1 - rank, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
  PMPI_Sendrecv_replace(bytes, 24, MPI_CHAR, 1 - rank, 0, 1 - rank, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
}

void finish(void) { MPI_Finalize(); }
