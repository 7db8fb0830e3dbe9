// Runs in SimGrid's SMPI. Each rank carries out the lines of the file script.RANK, and writes the simulated
// time after each to times.RANK.
//   split COLOUR KEY                  makes the next communicator; a negative colour stays out
//   compute SECONDS                   on a host of 1 Gflop/s for each rank
//   send PEER TAG BYTES | receive PEER TAG BYTES
//   wait COUNT POST...                for sends and receives, by their position among those
//   collective NAME COMMUNICATOR ROOT BYTES
#include <mpi.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { most_posts = 1 << 16, most_communicators = 4096, buffer_bytes = 1 << 26 };

static FILE* script;

static const char* word(char text[64]) { return fscanf(script, "%63s", text) == 1 ? text : ""; }

static double real(void) {
  char text[64];
  return strtod(word(text), NULL);
}

static int number(void) { return (int)real(); }

static void leave_as_it_is(void* in, void* out, int* count, MPI_Datatype* type) {  // NOLINT: MPI's prototype
  (void)in, (void)out, (void)count, (void)type;
}

static void collective(const MPI_Comm* communicators, char* out, char* in, MPI_Op op) {
  char name[64];
  word(name);
  MPI_Comm communicator = communicators[number()];
  const int root = number();
  const int bytes = number();
  if (strcmp(name, "barrier") == 0) {
    MPI_Barrier(communicator);
  } else if (strcmp(name, "bcast") == 0) {
    MPI_Bcast(out, bytes, MPI_CHAR, root, communicator);
  } else if (strcmp(name, "reduce") == 0) {
    MPI_Reduce(out, in, bytes, MPI_CHAR, op, root, communicator);
  } else if (strcmp(name, "allreduce") == 0) {
    MPI_Allreduce(out, in, bytes, MPI_CHAR, op, communicator);
  } else if (strstr(name, "scan") != NULL) {
    MPI_Scan(out, in, bytes, MPI_CHAR, op, communicator);
  } else if (strstr(name, "reduce_scatter") != NULL) {
    MPI_Reduce_scatter_block(out, in, bytes, MPI_CHAR, op, communicator);
  } else if (strcmp(name, "gather") == 0) {
    MPI_Gather(out, bytes, MPI_CHAR, in, bytes, MPI_CHAR, root, communicator);
  } else if (strcmp(name, "scatter") == 0) {
    MPI_Scatter(out, bytes, MPI_CHAR, in, bytes, MPI_CHAR, root, communicator);
  } else if (strstr(name, "allgather") != NULL) {
    MPI_Allgather(out, bytes, MPI_CHAR, in, bytes, MPI_CHAR, communicator);
  } else {
    MPI_Alltoall(out, bytes, MPI_CHAR, in, bytes, MPI_CHAR, communicator);
  }
}

static FILE* open_own(const char* stem, int rank, const char* mode) {
  char path[64];
  snprintf(path, sizeof path, "%s.%d", stem, rank);
  FILE* file = fopen(path, mode);
  if (file == NULL) MPI_Abort(MPI_COMM_WORLD, 2);
  return file;
}

int main(int argc, char** argv) {
  MPI_Init(&argc, &argv);
  int rank = 0;
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  script = open_own("script", rank, "r");
  FILE* times = open_own("times", rank, "w");
  char* out = calloc(buffer_bytes, 1);
  char* in = calloc(buffer_bytes, 1);
  static MPI_Request posts[most_posts];
  static MPI_Comm communicators[most_communicators];
  int post_count = 0;
  int communicator_count = 0;
  MPI_Op op;
  MPI_Op_create(leave_as_it_is, 1, &op);
  for (char action[64]; *word(action) != '\0';) {
    if (strcmp(action, "split") == 0) {
      const int colour = number();
      MPI_Comm_split(MPI_COMM_WORLD, colour < 0 ? MPI_UNDEFINED : colour, number(),
                     &communicators[communicator_count++]);
    } else if (strcmp(action, "compute") == 0) {
      smpi_execute_flops(1e9 * real());
    } else if (strcmp(action, "wait") == 0) {
      for (int count = number(); count > 0; --count) MPI_Wait(&posts[number()], MPI_STATUS_IGNORE);
    } else if (strcmp(action, "collective") == 0) {
      collective(communicators, out, in, op);
    } else {
      const int peer = number();
      const int tag = number();
      if (strcmp(action, "send") == 0) {
        MPI_Isend(out, number(), MPI_CHAR, peer, tag, MPI_COMM_WORLD, &posts[post_count++]);
      } else {
        MPI_Irecv(in, number(), MPI_CHAR, peer, tag, MPI_COMM_WORLD, &posts[post_count++]);
      }
    }
    fprintf(times, "%.10f\n", MPI_Wtime());
  }
  free(out);
  free(in);
  fclose(times);
  fclose(script);
  return MPI_Finalize();
}
