// Prints the nanoseconds for calls that do next to nothing: MPI_Comm_rank, and MPI_Send and MPI_Sendrecv with
// no partner. Each line has the time straight into the MPI library, and through whatever is preloaded. The
// two take turns, and the quickest batch counts, which leaves out what else the machine was doing.
#define _GNU_SOURCE
#include <dlfcn.h>
#include <math.h>
#include <mpi.h>
#include <stdio.h>

enum { batches = 2000, calls = 10000 };

struct functions {
  __typeof__(MPI_Comm_rank)* rank;
  __typeof__(MPI_Send)* send;
  __typeof__(MPI_Sendrecv)* sendrecv;
};

static struct functions found_in(void* library) {
  return (struct functions){dlsym(library, "MPI_Comm_rank"), dlsym(library, "MPI_Send"),
                            dlsym(library, "MPI_Sendrecv")};
}

static double batch_of(const struct functions* mpi, int kind) {
  int number = 0;
  const double start = MPI_Wtime();
  for (int i = 0; i < calls; ++i) {
    if (kind == 0) mpi->rank(MPI_COMM_WORLD, &number);
    if (kind == 1) mpi->send(&number, 1, MPI_INT, MPI_PROC_NULL, 0, MPI_COMM_WORLD);
    if (kind == 2)
      mpi->sendrecv(&kind, 1, MPI_INT, MPI_PROC_NULL, 0, &number, 1, MPI_INT, MPI_PROC_NULL, 0,
                    MPI_COMM_WORLD, MPI_STATUS_IGNORE);
  }
  return (MPI_Wtime() - start) / calls * 1e9;
}

int main(int argc, char** argv) {
  // After MPI_Init, the library's own table leads to the preloaded functions too.
  Dl_info library;
  if (!dladdr(dlsym(RTLD_DEFAULT, "PMPI_Get_library_version"), &library)) return 1;
  const struct functions ways[] = {found_in(dlopen(library.dli_fname, RTLD_LAZY)), found_in(RTLD_DEFAULT)};
  int rank = 0;
  MPI_Init(&argc, &argv);
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  for (int kind = 0; rank == 0 && kind < 3; ++kind) {
    double best[] = {INFINITY, INFINITY};
    for (int i = 0; i < 2 * batches; ++i) best[i % 2] = fmin(best[i % 2], batch_of(&ways[i % 2], kind));
    printf("%.2f %.2f\n", best[0], best[1]);
  }
  return MPI_Finalize();
}
