// collectives CASE, on 3 ranks. Arguments that MPI ignores are invalid on purpose.
#include <mpi.h>
#include <string.h>

static int rank;
static int out[1024], in[1024];
static const int offsets[] = {0, 100, 200, 300};
static const int byte_offsets[] = {0, 400, 800, 1200};

static void regular(void) {
  MPI_Comm reversed;
  MPI_Request request;
  MPI_Comm_split(MPI_COMM_WORLD, 0, -rank, &reversed);
  MPI_Barrier(MPI_COMM_WORLD);
  MPI_Bcast(out, 5, MPI_INT, 1, reversed);
  MPI_Ibcast(out, 6, MPI_INT, 1, reversed, &request);
  MPI_Wait(&request, MPI_STATUS_IGNORE);
  MPI_Reduce(out, in, 2, MPI_INT, MPI_SUM, 2, MPI_COMM_WORLD);
  MPI_Allreduce(MPI_IN_PLACE, in, 3, MPI_INT, MPI_SUM, MPI_COMM_WORLD);
  MPI_Scan(out, in, 4, MPI_INT, MPI_SUM, MPI_COMM_WORLD);
  MPI_Exscan(out, in, 5, MPI_INT, MPI_SUM, MPI_COMM_WORLD);
  MPI_Reduce_scatter(out, in, (const int[]){1, 2, 6}, MPI_INT, MPI_SUM, MPI_COMM_WORLD);
  if (rank == 0) MPI_Gather(MPI_IN_PLACE, 99, MPI_DATATYPE_NULL, in, 7, MPI_INT, 0, MPI_COMM_WORLD);
  if (rank != 0) MPI_Gather(out, 7, MPI_INT, NULL, 99, MPI_DATATYPE_NULL, 0, MPI_COMM_WORLD);
  if (rank == 1) MPI_Scatter(out, 8, MPI_INT, MPI_IN_PLACE, 99, MPI_DATATYPE_NULL, 1, MPI_COMM_WORLD);
  if (rank != 1) MPI_Scatter(NULL, 99, MPI_DATATYPE_NULL, in, 8, MPI_INT, 1, MPI_COMM_WORLD);
  MPI_Allgather(MPI_IN_PLACE, 99, MPI_DATATYPE_NULL, in, 9, MPI_INT, MPI_COMM_WORLD);
  MPI_Allgatherv(MPI_IN_PLACE, 99, MPI_DATATYPE_NULL, in, (const int[]){10, 20, 0}, offsets, MPI_INT,
                 MPI_COMM_WORLD);
  MPI_Alltoall(MPI_IN_PLACE, 99, MPI_DATATYPE_NULL, in, 11, MPI_INT, MPI_COMM_WORLD);
}

static void rooted_vectors(void) {
  const int counts[] = {1, 2, 3};
  if (rank == 1)
    MPI_Gatherv(MPI_IN_PLACE, 99, MPI_DATATYPE_NULL, in, counts, offsets, MPI_INT, 1, MPI_COMM_WORLD);
  if (rank != 1)
    MPI_Gatherv(out, counts[rank], MPI_INT, NULL, NULL, NULL, MPI_DATATYPE_NULL, 1, MPI_COMM_WORLD);
  if (rank == 2)
    MPI_Scatterv(out, counts, offsets, MPI_SHORT, MPI_IN_PLACE, 99, MPI_DATATYPE_NULL, 2, MPI_COMM_WORLD);
  if (rank != 2)
    MPI_Scatterv(NULL, NULL, NULL, MPI_DATATYPE_NULL, in, counts[rank], MPI_SHORT, 2, MPI_COMM_WORLD);
}

// Ranks a and b exchange a + b ints in place, and then 10 doubles go to the next rank.
static void all_to_all_vectors(void) {
  MPI_Alltoallv(MPI_IN_PLACE, NULL, NULL, MPI_DATATYPE_NULL, in, (const int[]){rank, rank + 1, rank + 2},
                offsets, MPI_INT, MPI_COMM_WORLD);
  int sent[3] = {0};
  int received[3] = {0};
  sent[(rank + 1) % 3] = received[(rank + 2) % 3] = 10;
  const MPI_Datatype types[] = {MPI_DOUBLE, MPI_DOUBLE, MPI_DOUBLE};
  MPI_Alltoallw(out, sent, byte_offsets, types, in, received, byte_offsets, types, MPI_COMM_WORLD);
}

static void uniform_vectors(void) {
  const int counts[] = {5, 5, 5};
  MPI_Alltoallv(out, counts, offsets, MPI_INT, in, counts, offsets, MPI_INT, MPI_COMM_WORLD);
}

// On an open line 0 - 1 - 2, and then on a directed ring that goes backwards.
static void neighbours(void) {
  MPI_Comm line;
  MPI_Comm ring;
  MPI_Cart_create(MPI_COMM_WORLD, 1, (const int[]){3}, (const int[]){0}, 0, &line);
  MPI_Neighbor_allgather(out, 1, MPI_INT, in, 1, MPI_INT, line);
  MPI_Neighbor_alltoallv(out, (const int[]){2, 4}, offsets, MPI_INT, in, (const int[]){4, 2}, offsets,
                         MPI_INT, line);
  const int from = (rank + 1) % 3;
  const int to = (rank + 2) % 3;
  const int weight = 1;
  MPI_Dist_graph_create_adjacent(MPI_COMM_WORLD, 1, &from, &weight, 1, &to, &weight, MPI_INFO_NULL, 0, &ring);
  MPI_Neighbor_alltoall(out, 100, MPI_INT, in, 100, MPI_INT, ring);
}

// Rank 0 faces ranks 1 and 2.
static void intercommunicator(void) {
  MPI_Comm side;
  MPI_Comm between;
  MPI_Comm_split(MPI_COMM_WORLD, rank == 0, rank, &side);
  MPI_Intercomm_create(side, 0, MPI_COMM_WORLD, rank == 0 ? 1 : 0, 0, &between);
  MPI_Bcast(out, 1, MPI_INT, rank == 0 ? MPI_ROOT : 0, between);
  MPI_Gather(out, 10, MPI_INT, in, 10, MPI_INT, (const int[]){1, MPI_PROC_NULL, MPI_ROOT}[rank], between);
  MPI_Alltoall(out, 100, MPI_INT, in, 100, MPI_INT, between);
  MPI_Barrier(between);
}

// The library's own collectives are not the program's.
static void file(void) {
  MPI_File handle;
  MPI_File_open(MPI_COMM_WORLD, "data", MPI_MODE_CREATE | MPI_MODE_WRONLY | MPI_MODE_DELETE_ON_CLOSE,
                MPI_INFO_NULL, &handle);
  MPI_File_write_at_all(handle, 4 * (MPI_Offset)rank, out, 1, MPI_INT, MPI_STATUS_IGNORE);
  MPI_File_close(&handle);
}

int main(int argc, char** argv) {
  static const struct {
    const char* name;
    void (*run)(void);
  } cases[] = {{"regular", regular},
               {"rooted_vectors", rooted_vectors},
               {"all_to_all_vectors", all_to_all_vectors},
               {"uniform_vectors", uniform_vectors},
               {"neighbours", neighbours},
               {"intercommunicator", intercommunicator},
               {"file", file}};
  MPI_Init(&argc, &argv);
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  for (size_t i = 0; i < sizeof cases / sizeof *cases; ++i) {
    if (strcmp(argv[1], cases[i].name) == 0) cases[i].run();
  }
  return MPI_Finalize();
}
