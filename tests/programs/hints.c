// hints CASE, on 2 ranks.
#define _GNU_SOURCE
#include <mpi.h>
#include <pthread.h>
#include <rankfit.h>
#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

static int rank;

static void pass(int bytes) {
  static char buffer[4096];
  if (rank == 0) MPI_Send(buffer, bytes, MPI_CHAR, 1, 0, MPI_COMM_WORLD);
  if (rank == 1) MPI_Recv(buffer, bytes, MPI_CHAR, 0, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
}

static void phases(void) {
  pass(1);
  for (int step = 0; step < 2; ++step) {
    rankfit_phase("solve \"A\"");
    pass(2);
    rankfit_phase("output");
    pass(8);
  }
  MPI_Pcontrol(0);
  pass(32);
  MPI_Pcontrol(7);
  pass(64);
  MPI_Pcontrol(1, "as_for_ipm");
  pass(128);
  MPI_Pcontrol(-1, "as_for_ipm");
  pass(256);
}

static void many_phases(void) {
  for (int step = 0; step < 100; ++step) {
    MPI_Pcontrol(3 + step);
    pass(1);
  }
}

// The end of the start-up can be seen in the rank's snapshots.
static void startup(void) {
  pass(1000);
  if (system("until cat $RANKFIT_PARTS/*.2.0.part 2>/dev/null | grep -q "
             "'\"phase\",\"rank\":0,\"wall_ns\":[1-9]'; do sleep 0.02; done") != 0)
    exit(1);
  pass(3);
}

static void topologies(void) {
  MPI_Comm made;
  const int other = 1 - rank;
  const int weight = 10 + rank;
  const int other_weight = 10 + other;
  for (int repeat = 0; repeat < 3; ++repeat) {
    MPI_Cart_create(MPI_COMM_WORLD, 2, (const int[]){1, 2}, (const int[]){0, 1}, 0, &made);
    MPI_Comm_free(&made);
  }
  MPI_Graph_create(MPI_COMM_WORLD, 2, (const int[]){1, 2}, (const int[]){1, 0}, 0, &made);
  MPI_Dist_graph_create_adjacent(MPI_COMM_WORLD, 1, &other, &other_weight, 1, &other, &weight, MPI_INFO_NULL,
                                 0, &made);
}

// Touches 5000 pages, visits every CPU, and stays to the end.
static void* work(void* ready) {
  pthread_setname_np(pthread_self(), "a) \"worker\"");
  const size_t page = sysconf(_SC_PAGESIZE);
  char* memory = mmap(NULL, 5000 * page, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  madvise(memory, 5000 * page, MADV_NOHUGEPAGE);
  memset(memory, 1, 5000 * page);
  cpu_set_t all;
  sched_getaffinity(0, sizeof all, &all);
  for (int cpu = 0; cpu < CPU_SETSIZE; ++cpu) {
    cpu_set_t one;
    CPU_ZERO(&one);
    CPU_SET(cpu, &one);
    if (CPU_ISSET(cpu, &all)) sched_setaffinity(0, sizeof one, &one);
  }
  pthread_barrier_wait(ready);
  pause();
  return NULL;
}

static void worker(void) {
  static pthread_barrier_t ready;
  pthread_t thread;
  pthread_barrier_init(&ready, NULL, 2);
  pthread_create(&thread, NULL, work, &ready);
  pthread_barrier_wait(&ready);
}

int main(int argc, char** argv) {
  int provided = 0;
  MPI_Init_thread(&argc, &argv, MPI_THREAD_FUNNELED, &provided);
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  if (strcmp(argv[1], "phases") == 0) phases();
  if (strcmp(argv[1], "many_phases") == 0) many_phases();
  if (strcmp(argv[1], "startup") == 0) startup();
  if (strcmp(argv[1], "topologies") == 0) topologies();
  if (strcmp(argv[1], "worker") == 0) worker();
  return MPI_Finalize();
}
