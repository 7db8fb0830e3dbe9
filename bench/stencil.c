// A periodic 27-point exchange on a 3-D grid of ranks. Prints the most memory that any rank has in use at the
// end, in kB: resident, and the part of that which is its own and not a shared library's.
#include <mpi.h>
#include <stdio.h>

enum { steps = 200, face = 512 };

static long status_field(const char* format) {
  FILE* status = fopen("/proc/self/status", "r");
  char line[256];
  long value = 0;
  while (fgets(line, sizeof line, status) != NULL) sscanf(line, format, &value);
  fclose(status);
  return value;
}

int main(int argc, char** argv) {
  MPI_Init(&argc, &argv);
  int ranks = 0;
  int rank = 0;
  int sizes[3] = {0};
  int here[3];
  MPI_Comm grid;
  MPI_Comm_size(MPI_COMM_WORLD, &ranks);
  MPI_Dims_create(ranks, 3, sizes);
  MPI_Cart_create(MPI_COMM_WORLD, 3, sizes, (const int[]){1, 1, 1}, 0, &grid);
  MPI_Comm_rank(grid, &rank);
  MPI_Cart_coords(grid, rank, 3, here);
  static double out[face], in[face];
  for (int step = 0; step < steps; ++step) {
    for (int way = 0; way < 27; ++way) {
      const int shift[] = {way % 3 - 1, way / 3 % 3 - 1, way / 9 - 1};
      int to = 0;
      int from = 0;
      MPI_Cart_rank(grid, (const int[]){here[0] + shift[0], here[1] + shift[1], here[2] + shift[2]}, &to);
      MPI_Cart_rank(grid, (const int[]){here[0] - shift[0], here[1] - shift[1], here[2] - shift[2]}, &from);
      MPI_Sendrecv(out, face, MPI_DOUBLE, to, 0, in, face, MPI_DOUBLE, from, 0, grid, MPI_STATUS_IGNORE);
    }
    MPI_Allreduce(MPI_IN_PLACE, out, 1, MPI_DOUBLE, MPI_SUM, grid);
  }
  long memory[] = {status_field("VmHWM: %ld"), status_field("RssAnon: %ld")};
  MPI_Allreduce(MPI_IN_PLACE, memory, 2, MPI_LONG, MPI_MAX, grid);
  if (rank == 0) printf("%ld %ld\n", memory[0], memory[1]);
  return MPI_Finalize();
}
