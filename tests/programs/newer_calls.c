// newer_calls CASE, on 2 ranks. Exits with 77 if the MPI library lacks the calls.
#include <mpi.h>
#include <stdlib.h>
#include <string.h>
#ifdef OPEN_MPI
#include <mpi-ext.h>
#endif

#if defined(MPI_SESSION_NULL) && !defined(OPEN_MPI)
#define HAS_LARGE_COUNTS
#endif
#ifndef MPI_SESSION_NULL
#define MPI_Allreduce_init MPIX_Allreduce_init
#endif

enum { lacking = 77 };
static int rank;
static int out[64], in[64];

static int large_counts(void) {
#ifdef HAS_LARGE_COUNTS
  // Only the count is large.
  MPI_Datatype nothing;
  MPI_Type_contiguous(0, MPI_INT, &nothing);
  MPI_Type_commit(&nothing);
  if (rank == 0) MPI_Send_c(out, 5000000000, nothing, 1, 0, MPI_COMM_WORLD);
  if (rank == 1) MPI_Recv_c(in, 5000000000, nothing, 0, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
  if (rank == 0) MPI_Send_c(out, 3, MPI_INT, 1, 0, MPI_COMM_WORLD);
  if (rank == 1) MPI_Recv_c(in, 3, MPI_INT, 0, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
  MPI_Scatterv_c(out, (const MPI_Count[]){1, 10}, (const MPI_Aint[]){0, 1}, MPI_INT, in, rank == 0 ? 1 : 10,
                 MPI_INT, 0, MPI_COMM_WORLD);
  return 0;
#else
  return lacking;
#endif
}

// 64 blocks of 80 MB that all lie on the same memory: 5.12 GB in one message.
static int large_message(void) {
  enum { block = 10000000, blocks = 64 };
  double* memory = calloc(block, sizeof *memory);
  MPI_Datatype repeated;
  MPI_Request request;
  MPI_Type_vector(blocks, block, 0, MPI_DOUBLE, &repeated);
  MPI_Type_commit(&repeated);
  if (rank == 0) MPI_Isend(memory, 1, repeated, 1, 0, MPI_COMM_WORLD, &request);
  MPI_Barrier(MPI_COMM_WORLD);
  if (rank == 0) MPI_Abort(MPI_COMM_WORLD, 1);  // counting it is enough
  MPI_Barrier(MPI_COMM_WORLD);
  free(memory);
  return 0;
}

static int partitioned(void) {
#ifdef MPI_SESSION_NULL
  MPI_Request request;
  if (rank == 0) MPI_Psend_init(out, 4, 5, MPI_INT, 1, 0, MPI_COMM_WORLD, MPI_INFO_NULL, &request);
  if (rank == 1) MPI_Precv_init(in, 4, 5, MPI_INT, 0, 0, MPI_COMM_WORLD, MPI_INFO_NULL, &request);
  for (int i = 0; i < 3; ++i) {
    MPI_Start(&request);
    if (rank == 0) MPI_Pready_range(0, 3, request);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
  }
  MPI_Request_free(&request);
  return 0;
#else
  return lacking;
#endif
}

static int isendrecv(void) {
#ifdef MPI_SESSION_NULL
  MPI_Request request;
  MPI_Isendrecv(out, 1, MPI_INT, 1 - rank, 0, in, 1, MPI_INT, 1 - rank, 0, MPI_COMM_WORLD, &request);
  MPI_Wait(&request, MPI_STATUS_IGNORE);
  MPI_Isendrecv_replace(in, 2, MPI_INT, 1 - rank, 0, 1 - rank, 0, MPI_COMM_WORLD, &request);
  MPI_Wait(&request, MPI_STATUS_IGNORE);
  return 0;
#else
  return lacking;
#endif
}

static int persistent_collective(void) {
  MPI_Request request;
  MPI_Allreduce_init(out, in, 1, MPI_INT, MPI_SUM, MPI_COMM_WORLD, MPI_INFO_NULL, &request);
  for (int i = 0; i < 3; ++i) {
    MPI_Start(&request);
    MPI_Wait(&request, MPI_STATUS_IGNORE);
  }
  MPI_Request_free(&request);
  return 0;
}

static int session(void) {
#ifdef MPI_SESSION_NULL
  MPI_Session handle;
  MPI_Group group;
  MPI_Comm all;
  MPI_Session_init(MPI_INFO_NULL, MPI_ERRORS_ARE_FATAL, &handle);
  MPI_Group_from_session_pset(handle, "mpi://WORLD", &group);
  MPI_Comm_create_from_group(group, "all", MPI_INFO_NULL, MPI_ERRORS_ARE_FATAL, &all);
  MPI_Group_free(&group);
  MPI_Comm_rank(all, &rank);
  if (rank == 0) MPI_Send(out, 6, MPI_INT, 1, 0, all);
  if (rank == 1) MPI_Recv(in, 6, MPI_INT, 0, 0, all, MPI_STATUS_IGNORE);
  MPI_Comm_disconnect(&all);
  return MPI_Session_finalize(&handle);
#else
  return lacking;
#endif
}

static int spawn(char* program) {
  MPI_Comm other;
  MPI_Comm_get_parent(&other);
  if (other != MPI_COMM_NULL) {
    MPI_Recv(in, 1, MPI_INT, 0, 0, other, MPI_STATUS_IGNORE);
  } else {
    MPI_Comm_spawn(program, (char*[]){"spawn", NULL}, 1, MPI_INFO_NULL, 0, MPI_COMM_WORLD, &other,
                   MPI_ERRCODES_IGNORE);
    if (rank == 0) MPI_Send(out, 1, MPI_INT, 0, 0, other);
  }
  return MPI_Comm_disconnect(&other);
}

int main(int argc, char** argv) {
  if (strcmp(argv[1], "session") == 0) return session();
  MPI_Init(&argc, &argv);
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  int status = 1;
  if (strcmp(argv[1], "large_counts") == 0) status = large_counts();
  if (strcmp(argv[1], "large_message") == 0) status = large_message();
  if (strcmp(argv[1], "partitioned") == 0) status = partitioned();
  if (strcmp(argv[1], "isendrecv") == 0) status = isendrecv();
  if (strcmp(argv[1], "persistent_collective") == 0) status = persistent_collective();
  if (strcmp(argv[1], "spawn") == 0) status = spawn(argv[0]);
  MPI_Finalize();
  return status;
}
