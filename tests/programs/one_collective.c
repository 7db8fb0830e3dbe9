// one_collective NAME[,NAME...] ROOT DOUBLES...: one call of each collective with each size of block.
#include <mpi.h>
#include <stdlib.h>
#include <string.h>

static void call(const char* name, int root, int count, int ranks) {
  MPI_Comm all = MPI_COMM_WORLD;
  double* out = calloc((size_t)count * ranks, sizeof *out);
  double* in = calloc((size_t)count * ranks, sizeof *in);
  int* counts = calloc(2 * (size_t)ranks, sizeof *counts);
  int* offsets = counts + ranks;
  for (int rank = 0; rank < ranks; ++rank) counts[rank] = count, offsets[rank] = rank * count;
  if (strcmp(name, "barrier") == 0) MPI_Barrier(all);
  if (strcmp(name, "bcast") == 0) MPI_Bcast(out, count, MPI_DOUBLE, root, all);
  if (strcmp(name, "reduce") == 0) MPI_Reduce(out, in, count, MPI_DOUBLE, MPI_SUM, root, all);
  if (strcmp(name, "allreduce") == 0) MPI_Allreduce(out, in, count, MPI_DOUBLE, MPI_SUM, all);
  if (strcmp(name, "scan") == 0) MPI_Scan(out, in, count, MPI_DOUBLE, MPI_SUM, all);
  if (strcmp(name, "exscan") == 0) MPI_Exscan(out, in, count, MPI_DOUBLE, MPI_SUM, all);
  if (strcmp(name, "reduce_scatter") == 0) MPI_Reduce_scatter(out, in, counts, MPI_DOUBLE, MPI_SUM, all);
  if (strcmp(name, "reduce_scatter_block") == 0)
    MPI_Reduce_scatter_block(out, in, count, MPI_DOUBLE, MPI_SUM, all);
  if (strcmp(name, "gather") == 0) MPI_Gather(out, count, MPI_DOUBLE, in, count, MPI_DOUBLE, root, all);
  if (strcmp(name, "scatter") == 0) MPI_Scatter(out, count, MPI_DOUBLE, in, count, MPI_DOUBLE, root, all);
  if (strcmp(name, "allgather") == 0) MPI_Allgather(out, count, MPI_DOUBLE, in, count, MPI_DOUBLE, all);
  if (strcmp(name, "allgatherv") == 0)
    MPI_Allgatherv(out, count, MPI_DOUBLE, in, counts, offsets, MPI_DOUBLE, all);
  if (strcmp(name, "alltoall") == 0) MPI_Alltoall(out, count, MPI_DOUBLE, in, count, MPI_DOUBLE, all);
  free(counts);
  free(in);
  free(out);
}

int main(int argc, char** argv) {
  MPI_Init(&argc, &argv);
  int ranks = 0;
  MPI_Comm_size(MPI_COMM_WORLD, &ranks);
  for (char* name = strtok(argv[1], ","); name != NULL; name = strtok(NULL, ",")) {
    for (int i = 3; i < argc; ++i) call(name, atoi(argv[2]), atoi(argv[i]), ranks);
  }
  return MPI_Finalize();
}
