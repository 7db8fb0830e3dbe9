// Prints the nanoseconds for calls that do next to nothing: MPI_Comm_rank, and MPI_Send and MPI_Sendrecv with
// no partner. Each is the quickest of many batches, which leaves out what else the machine was doing.
#include <math.h>
#include <mpi.h>
#include <stdio.h>

enum { batches = 200, calls = 50000 };

static double quickest(int kind) {
  double best = INFINITY;
  int number = 0;
  for (int batch = 0; batch < batches; ++batch) {
    const double start = MPI_Wtime();
    for (int i = 0; i < calls; ++i) {
      if (kind == 0) MPI_Comm_rank(MPI_COMM_WORLD, &number);
      if (kind == 1) MPI_Send(&number, 1, MPI_INT, MPI_PROC_NULL, 0, MPI_COMM_WORLD);
      if (kind == 2)
        MPI_Sendrecv(&kind, 1, MPI_INT, MPI_PROC_NULL, 0, &number, 1, MPI_INT, MPI_PROC_NULL, 0,
                     MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    }
    best = fmin(best, MPI_Wtime() - start);
  }
  return best / calls * 1e9;
}

int main(int argc, char** argv) {
  int rank = 0;
  MPI_Init(&argc, &argv);
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  for (int kind = 0; rank == 0 && kind < 3; ++kind) printf("%.2f\n", quickest(kind));
  return MPI_Finalize();
}
