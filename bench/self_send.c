// Prints the nanoseconds for one 8-byte message to self: by MPI_Sendrecv, and by MPI_Irecv, MPI_Send and
// MPI_Wait. Each is the quickest of many batches, which leaves out what else the machine was doing.
#include <math.h>
#include <mpi.h>
#include <stdio.h>

enum { batches = 100, messages = 20000 };

static double quickest(int calls) {
  double out = 0;
  double in = 0;
  double best = INFINITY;
  for (int batch = 0; batch < batches; ++batch) {
    const double start = MPI_Wtime();
    for (int i = 0; i < messages; ++i) {
      MPI_Request request;
      if (calls == 1) {
        MPI_Sendrecv(&out, 1, MPI_DOUBLE, 0, 0, &in, 1, MPI_DOUBLE, 0, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
        continue;
      }
      MPI_Irecv(&in, 1, MPI_DOUBLE, 0, 0, MPI_COMM_WORLD, &request);
      MPI_Send(&out, 1, MPI_DOUBLE, 0, 0, MPI_COMM_WORLD);
      MPI_Wait(&request, MPI_STATUS_IGNORE);
    }
    best = fmin(best, MPI_Wtime() - start);
  }
  return best / messages * 1e9;
}

int main(int argc, char** argv) {
  MPI_Init(&argc, &argv);
  const double one_call = quickest(1);
  printf("%.1f %.1f\n", one_call, quickest(3));
  return MPI_Finalize();
}
