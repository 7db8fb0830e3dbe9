// point_to_point CASE, on 3 ranks. The expected counts are in profiler/runtime_test.cpp.
#include <mpi.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>

static int rank, next, previous;
static char out[4096], in[16][4096];

static void wait_for(MPI_Request* requests, int count) {
  for (int i = 0; i < count; ++i) MPI_Wait(&requests[i], MPI_STATUS_IGNORE);
}

static void pass(int count, MPI_Datatype type, int to, int from, MPI_Comm communicator) {
  MPI_Sendrecv(out, count, type, to, 0, in[0], count, type, from, 0, communicator, MPI_STATUS_IGNORE);
}

// Each mode sends another power of two, so the sum shows which were counted.
static void modes(void) {
  static char buffer[1 << 16];
  MPI_Buffer_attach(buffer, sizeof buffer);
  MPI_Request requests[12];
  for (int i = 0; i < 8; ++i)
    MPI_Irecv(in[i], 1 << i, MPI_CHAR, MPI_ANY_SOURCE, i, MPI_COMM_WORLD, &requests[i]);
  MPI_Barrier(MPI_COMM_WORLD);
  MPI_Send(out, 1, MPI_CHAR, next, 0, MPI_COMM_WORLD);
  MPI_Bsend(out, 2, MPI_CHAR, next, 1, MPI_COMM_WORLD);
  MPI_Ssend(out, 4, MPI_CHAR, next, 2, MPI_COMM_WORLD);
  MPI_Rsend(out, 8, MPI_CHAR, next, 3, MPI_COMM_WORLD);
  MPI_Isend(out, 16, MPI_CHAR, next, 4, MPI_COMM_WORLD, &requests[8]);
  MPI_Ibsend(out, 32, MPI_CHAR, next, 5, MPI_COMM_WORLD, &requests[9]);
  MPI_Issend(out, 64, MPI_CHAR, next, 6, MPI_COMM_WORLD, &requests[10]);
  MPI_Irsend(out, 128, MPI_CHAR, next, 7, MPI_COMM_WORLD, &requests[11]);
  wait_for(requests, 12);
  MPI_Barrier(MPI_COMM_WORLD);
  pass(256, MPI_CHAR, next, previous, MPI_COMM_WORLD);
  MPI_Sendrecv_replace(in[0], 512, MPI_CHAR, next, 0, previous, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
}

static void edges(void) {
  pass(0, MPI_INT, next, previous, MPI_COMM_WORLD);
  pass(100, MPI_INT, MPI_PROC_NULL, MPI_PROC_NULL, MPI_COMM_WORLD);
  pass(3, MPI_INT, 0, 0, MPI_COMM_SELF);
  MPI_Comm_set_errhandler(MPI_COMM_WORLD, MPI_ERRORS_RETURN);
  if (MPI_Send(out, 1, MPI_INT, 99, 0, MPI_COMM_WORLD) == MPI_SUCCESS) exit(1);
}

// Each type gets the handle of the one before.
static void types(void) {
  for (int blocks = 1; blocks <= 3; ++blocks) {
    MPI_Datatype strided;
    MPI_Type_vector(blocks, 2, 10, MPI_DOUBLE, &strided);
    MPI_Type_commit(&strided);
    pass(2, strided, next, previous, MPI_COMM_WORLD);
    MPI_Type_free(&strided);
  }
}

// Each communicator gets the handle of the one before, and rank 0 of it sends to its rank 1.
static void communicators(void) {
  for (int first = 0; first < 3; ++first) {
    MPI_Comm turned;
    MPI_Comm copy;
    MPI_Comm_split(MPI_COMM_WORLD, 0, (first - rank + 3) % 3, &turned);
    pass(0, MPI_CHAR, MPI_PROC_NULL, MPI_PROC_NULL, turned);
    MPI_Comm_dup(turned, &copy);
    MPI_Comm_free(&turned);
    pass(10 + first, MPI_CHAR, rank == first ? 1 : MPI_PROC_NULL, next == first ? 0 : MPI_PROC_NULL, copy);
    MPI_Comm_free(&copy);
  }
}

// Rank 1 faces ranks 2 and 0, in that order.
static void intercommunicator(void) {
  MPI_Comm side;
  MPI_Comm between;
  MPI_Comm_split(MPI_COMM_WORLD, rank == 1, -rank, &side);
  MPI_Intercomm_create(side, 0, MPI_COMM_WORLD, rank == 1 ? 2 : 1, 0, &between);
  if (rank != 0) pass(5, MPI_CHAR, 0, 0, between);
  if (rank != 2) pass(7, MPI_CHAR, rank, rank, between);
}

static void persistent(void) {
  MPI_Comm copy;
  MPI_Datatype triple;
  MPI_Request requests[2];
  MPI_Comm_dup(MPI_COMM_WORLD, &copy);
  MPI_Type_contiguous(3, MPI_INT, &triple);
  MPI_Type_commit(&triple);
  MPI_Recv_init(in[0], 1, triple, previous, 0, copy, &requests[0]);
  MPI_Send_init(out, 1, triple, next, 0, copy, &requests[1]);
  MPI_Type_free(&triple);
  for (int i = 0; i < 5; ++i) {
    MPI_Startall(2, requests);
    wait_for(requests, 2);
  }
  // The send's handle comes back as a receive's.
  MPI_Request_free(&requests[0]);
  MPI_Request_free(&requests[1]);
  MPI_Recv_init(in[0], 100, MPI_CHAR, next, 0, copy, &requests[0]);
  MPI_Ssend_init(out, 100, MPI_CHAR, previous, 0, copy, &requests[1]);
  MPI_Start(&requests[0]);
  MPI_Start(&requests[1]);
  wait_for(requests, 2);
  MPI_Request_free(&requests[0]);
  MPI_Request_free(&requests[1]);
}

static void* send_from_thread(void* tag) {
  char received[8];
  for (int i = 0; i < 2000; ++i) {
    MPI_Sendrecv(out, 8, MPI_CHAR, rank, *(int*)tag, received, 8, MPI_CHAR, rank, *(int*)tag, MPI_COMM_WORLD,
                 MPI_STATUS_IGNORE);
  }
  return NULL;
}

static void threads(void) {
  int tags[] = {0, 1, 2};
  for (int wave = 0; wave < 2; ++wave) {
    pthread_t ids[3];
    for (int i = 0; i < 3; ++i) pthread_create(&ids[i], NULL, send_from_thread, &tags[i]);
    for (int i = 0; i < 3; ++i) pthread_join(ids[i], NULL);
  }
}

static int send_farewell(MPI_Comm communicator, int key, void* value, void* extra) {
  (void)communicator, (void)key, (void)value, (void)extra;
  pass(9, MPI_CHAR, next, previous, MPI_COMM_WORLD);
  return MPI_SUCCESS;
}

static void in_finalize(void) {
  int key = 0;
  MPI_Comm_create_keyval(MPI_COMM_NULL_COPY_FN, send_farewell, &key, NULL);
  MPI_Comm_set_attr(MPI_COMM_SELF, key, NULL);
}

// The receiver starts late, so each message is still on its way at the next start.
static void buffered_persistent(void) {
  enum { size = 100000, starts = 4 };
  static char message[size], buffer[(starts + 1) * size];
  MPI_Buffer_attach(buffer, sizeof buffer);
  MPI_Request request;
  MPI_Bsend_init(message, size, MPI_CHAR, next, 0, MPI_COMM_WORLD, &request);
  for (int i = 0; i < starts; ++i) {
    MPI_Start(&request);
    wait_for(&request, 1);
  }
  MPI_Request_free(&request);
  for (int i = 0; i < starts; ++i)
    MPI_Recv(message, size, MPI_CHAR, previous, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
}

static int pass_on_delete(MPI_Comm communicator, int key, void* value, void* extra) {
  (void)communicator, (void)key, (void)value, (void)extra;
  pass(1, MPI_CHAR, next, previous, MPI_COMM_WORLD);
  return MPI_SUCCESS;
}

static void in_callback(void) {
  int key = 0;
  MPI_Comm copy;
  MPI_Comm_dup(MPI_COMM_WORLD, &copy);
  MPI_Comm_create_keyval(MPI_COMM_NULL_COPY_FN, pass_on_delete, &key, NULL);
  MPI_Comm_set_attr(copy, key, NULL);
  MPI_Comm_free(&copy);
}

static void* free_when_sent(void* shared) {
  MPI_Comm* communicator = shared;
  MPI_Recv(in[1], 0, MPI_CHAR, 1, 1, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
  MPI_Comm_free(communicator);
  MPI_Send(out, 0, MPI_CHAR, 1, 2, MPI_COMM_WORLD);
  return NULL;
}

// A thread of rank 0 frees the communicator of a send that rank 1 has seen but not yet taken.
static void freed_in_use(void) {
  MPI_Comm copy;
  MPI_Comm_dup(MPI_COMM_WORLD, &copy);
  if (rank == 0) {
    MPI_Comm in_use = copy;
    pthread_t thread;
    pthread_create(&thread, NULL, free_when_sent, &copy);
    MPI_Ssend(out, 1, MPI_CHAR, 1, 0, in_use);
    pthread_join(thread, NULL);
    return;
  }
  if (rank == 1) {
    MPI_Probe(0, 0, copy, MPI_STATUS_IGNORE);
    MPI_Sendrecv(out, 0, MPI_CHAR, 0, 1, in[0], 0, MPI_CHAR, 0, 2, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    MPI_Recv(in[0], 1, MPI_CHAR, 0, 0, copy, MPI_STATUS_IGNORE);
  }
  MPI_Comm_free(&copy);
}

int main(int argc, char** argv) {
  static const struct {
    const char* name;
    void (*run)(void);
  } cases[] = {{"modes", modes},
               {"edges", edges},
               {"types", types},
               {"communicators", communicators},
               {"intercommunicator", intercommunicator},
               {"persistent", persistent},
               {"threads", threads},
               {"buffered_persistent", buffered_persistent},
               {"in_callback", in_callback},
               {"freed_in_use", freed_in_use},
               {"in_finalize", in_finalize}};
  int provided = 0;
  MPI_Init_thread(&argc, &argv, MPI_THREAD_MULTIPLE, &provided);
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  next = (rank + 1) % 3;
  previous = (rank + 2) % 3;
  for (size_t i = 0; i < sizeof cases / sizeof *cases; ++i) {
    if (strcmp(argv[1], cases[i].name) == 0) cases[i].run();
  }
  return MPI_Finalize();
}
