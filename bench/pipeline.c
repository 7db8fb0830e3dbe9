// pipeline BYTES MICROSECONDS SWEEPS: each rank works only once the one before it has, so the job is bound by
// its dependencies. The work is sleep, so the ranks need no cores of their own.
#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

int main(int argc, char** argv) {
  MPI_Init(&argc, &argv);
  if (argc != 4) MPI_Abort(MPI_COMM_WORLD, 2);
  int rank = 0;
  int ranks = 0;
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  MPI_Comm_size(MPI_COMM_WORLD, &ranks);
  const int bytes = atoi(argv[1]);
  const int microseconds = atoi(argv[2]);
  const int sweeps = atoi(argv[3]);
  char* data = calloc(bytes, 1);
  MPI_Barrier(MPI_COMM_WORLD);
  const double start = MPI_Wtime();
  for (int sweep = 0; sweep < sweeps; ++sweep) {
    // With a stride of 7, the default placement sends nearly every message to another host.
    if (rank != 0)
      MPI_Recv(data, bytes, MPI_BYTE, (rank + 7 * ranks - 7) % ranks, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    usleep(microseconds);
    if ((rank + 7) % ranks != 0) MPI_Send(data, bytes, MPI_BYTE, (rank + 7) % ranks, 0, MPI_COMM_WORLD);
    MPI_Barrier(MPI_COMM_WORLD);
  }
  if (rank == 0) printf("Loop time of %g\n", MPI_Wtime() - start);
  free(data);
  MPI_Finalize();
  return 0;
}
