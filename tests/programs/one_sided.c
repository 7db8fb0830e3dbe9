// On 3 ranks: rank 0 reaches into rank 2, through a window whose ranks are in reverse order.
#include <mpi.h>
#include <stddef.h>

int main(int argc, char** argv) {
  MPI_Init(&argc, &argv);
  int rank = 0;
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  MPI_Comm reversed;
  MPI_Comm_split(MPI_COMM_WORLD, 0, -rank, &reversed);
  int* memory = NULL;
  MPI_Win window;
  MPI_Win_allocate(4096 * sizeof(int), sizeof(int), MPI_INFO_NULL, reversed, &memory, &window);
  if (rank == 0) {
    static int out[1024];
    static int in[8][1024];
    MPI_Request requests[4];
    MPI_Win_lock_all(0, window);
    MPI_Put(out, 4, MPI_INT, 0, 0, 4, MPI_INT, window);
    MPI_Rput(out, 8, MPI_INT, 0, 100, 8, MPI_INT, window, &requests[0]);
    MPI_Accumulate(out, 16, MPI_INT, 0, 200, 16, MPI_INT, MPI_SUM, window);
    MPI_Raccumulate(out, 32, MPI_INT, 0, 300, 32, MPI_INT, MPI_SUM, window, &requests[1]);
    MPI_Get(in[0], 64, MPI_INT, 0, 400, 64, MPI_INT, window);
    MPI_Rget(in[1], 128, MPI_INT, 0, 500, 128, MPI_INT, window, &requests[2]);
    MPI_Get_accumulate(out, 256, MPI_INT, in[2], 256, MPI_INT, 0, 1000, 256, MPI_INT, MPI_SUM, window);
    MPI_Rget_accumulate(out, 512, MPI_INT, in[3], 512, MPI_INT, 0, 2000, 512, MPI_INT, MPI_NO_OP, window,
                        &requests[3]);
    MPI_Fetch_and_op(out, in[4], MPI_INT, 0, 3000, MPI_SUM, window);
    MPI_Compare_and_swap(out, out + 1, in[5], MPI_INT, 0, 3001, window);
    MPI_Put(out, 1000, MPI_INT, MPI_PROC_NULL, 0, 1000, MPI_INT, window);
    for (int i = 0; i < 4; ++i) MPI_Wait(&requests[i], MPI_STATUS_IGNORE);
    MPI_Win_unlock_all(window);
  }
  MPI_Barrier(MPI_COMM_WORLD);
  MPI_Win_free(&window);
  return MPI_Finalize();
}
