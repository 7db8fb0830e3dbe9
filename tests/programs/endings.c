// endings CASE, on 2 ranks: they exchange 5 messages of 8 bytes, and then rank 1 acts as CASE says.
#include <mpi.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

int main(int argc, char** argv) {
  MPI_Init(&argc, &argv);
  int rank = 0;
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  double value = 0;
  for (int i = 0; i < 5; ++i) {
    MPI_Sendrecv_replace(&value, 1, MPI_DOUBLE, 1 - rank, 0, 1 - rank, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
  }
  MPI_Barrier(MPI_COMM_WORLD);
  const char* act = rank == 1 ? argv[1] : "";
  if (strcmp(act, "late") == 0) usleep(500000);
  if (strcmp(act, "wander") == 0 && (chdir("/") != 0 || system("true") != 0)) return 1;
  MPI_Barrier(MPI_COMM_WORLD);
  MPI_Finalize();
  return strcmp(act, "status") == 0 ? 5 : 0;
}
