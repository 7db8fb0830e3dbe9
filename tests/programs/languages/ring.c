// Also compiled as C++, and as a plug-in for plugin_host.c.
#include <mpi.h>
#include <stddef.h>

int main(void) {
  int rank = 0;
  int numbers[2] = {1, 1};
  double values[3] = {1, 1, 1};
  MPI_Request request;
  MPI_Init(NULL, NULL);
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  if (rank == 0) {
    MPI_Send(values, 3, MPI_DOUBLE, 1, 0, MPI_COMM_WORLD);
    MPI_Send_init(numbers, 2, MPI_INT, 1, 0, MPI_COMM_WORLD, &request);
  } else {
    MPI_Recv(values, 3, MPI_DOUBLE, 0, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    MPI_Recv_init(numbers, 2, MPI_INT, 0, 0, MPI_COMM_WORLD, &request);
  }
  for (int i = 0; i < 2; ++i) {
    MPI_Start(&request);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
  }
  MPI_Request_free(&request);
  MPI_Barrier(MPI_COMM_WORLD);
  MPI_Allreduce(MPI_IN_PLACE, values, 3, MPI_DOUBLE, MPI_SUM, MPI_COMM_WORLD);
  MPI_Finalize();
  return values[0] != 2;
}
