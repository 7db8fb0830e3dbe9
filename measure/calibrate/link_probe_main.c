// Times messages between ranks for 'rankfit calibrate', which decides what to measure.
//
// Rank 0 prints the number of ranks and the host of each. Then it answers each request on its standard input,
// "WHAT MICROSECONDS COUNT" and that many pairs of numbers, with one value for each pair. No rank is in two
// pairs of one request. The second number of a pair is a partner, a CPU, or megabytes of memory.
#define _GNU_SOURCE
#include <mpi.h>
#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

enum { stop, latency, rate, bind_to_cpu, memory };
enum { window = 4, least_chunk = 4096, most_chunk = 2 << 20, most_round_trips = 1001, name_size = 256 };

static void* allocate(size_t count, size_t size) {
  void* memory = calloc(count + 1, size);
  if (memory == NULL) MPI_Abort(MPI_COMM_WORLD, 1);
  return memory;
}

// A rank that spins would take memory bandwidth, or a shared core, from those that measure.
static void wait_asleep(MPI_Request* request) {
  const struct timespec nap = {0, 1000000};
  for (int is_done = 0; MPI_Test(request, &is_done, MPI_STATUS_IGNORE), !is_done;) nanosleep(&nap, NULL);
}

static void meet(void) {
  MPI_Request request;
  MPI_Ibarrier(MPI_COMM_WORLD, &request);
  wait_asleep(&request);
}

static void share(int* numbers, int count) {
  MPI_Request request;
  MPI_Ibcast(numbers, count, MPI_INT, 0, MPI_COMM_WORLD, &request);
  wait_asleep(&request);
}

static int ascending(const void* a, const void* b) {
  return (*(const double*)a > *(const double*)b) - (*(const double*)a < *(const double*)b);
}

// Half of the median round trip.
static double ping(int partner, double seconds) {
  static double trips[most_round_trips];
  const double end = MPI_Wtime() + seconds;
  int count = 0;
  for (char goes_on = 1; goes_on; ++count) {
    const double start = MPI_Wtime();
    goes_on = (char)(count + 1 < most_round_trips && (count < 8 || start < end));
    MPI_Send(&goes_on, 1, MPI_CHAR, partner, 0, MPI_COMM_WORLD);
    MPI_Recv(NULL, 0, MPI_CHAR, partner, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    trips[count] = MPI_Wtime() - start;
  }
  qsort(trips, count, sizeof *trips, ascending);
  return trips[count / 2] / 2;
}

static void pong(int partner) {
  for (char goes_on = 1; goes_on;) {
    MPI_Recv(&goes_on, 1, MPI_CHAR, partner, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    MPI_Send(NULL, 0, MPI_CHAR, partner, 0, MPI_COMM_WORLD);
  }
}

// Bytes a second that have arrived, after a quarter of the time. All pairs stop together, whatever their
// rate, so that they contend throughout. Only a few chunks are on their way, or a slow link would hold
// seconds of them.
static double stream(int partner, double seconds, const char* buffer) {
  MPI_Request sends[window];
  int sizes[window] = {0};
  double arrived = 0;
  double counted = 0;
  double elapsed = 0;
  const double start = MPI_Wtime();
  for (long sent = 0, confirmed = 0; elapsed < seconds || confirmed < sent;) {
    if (elapsed < seconds && sent < confirmed + window) {
      const double fitting = elapsed > 0 ? arrived / elapsed * seconds / 64 : 0;
      const int at = (int)(sent++ % window);
      sizes[at] = fitting < least_chunk ? least_chunk : fitting > most_chunk ? most_chunk : (int)fitting;
      MPI_Isend(buffer, sizes[at], MPI_CHAR, partner, 0, MPI_COMM_WORLD, &sends[at]);
      continue;
    }
    const int at = (int)(confirmed++ % window);
    MPI_Recv(NULL, 0, MPI_CHAR, partner, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
    MPI_Wait(&sends[at], MPI_STATUS_IGNORE);
    elapsed = MPI_Wtime() - start;
    arrived += sizes[at];
    if (elapsed > seconds / 4 && elapsed <= seconds) counted += sizes[at];
  }
  for (int i = 0; i < window; ++i) MPI_Send(NULL, 0, MPI_CHAR, partner, 1, MPI_COMM_WORLD);
  return counted > 0 ? counted / (0.75 * seconds) : arrived / elapsed;
}

static void drain(int partner, char* buffer) {
  MPI_Request receives[window];
  for (long posted = 0, ended = 0; ended < window; ++posted) {
    const size_t at = posted % window;
    if (posted >= window) {
      MPI_Status status;
      MPI_Wait(&receives[at], &status);
      ended += status.MPI_TAG;
      if (ended > 0) continue;
      MPI_Send(NULL, 0, MPI_CHAR, partner, 0, MPI_COMM_WORLD);
    }
    MPI_Irecv(buffer + at * most_chunk, most_chunk, MPI_CHAR, partner, MPI_ANY_TAG, MPI_COMM_WORLD,
              &receives[at]);
  }
}

static double bind_self(int cpu) {
  cpu_set_t* set = CPU_ALLOC(cpu + 1);
  const size_t size = CPU_ALLOC_SIZE(cpu + 1);
  CPU_ZERO_S(size, set);
  CPU_SET_S(cpu, size, set);
  const int is_bound = sched_setaffinity(0, size, set) == 0;
  CPU_FREE(set);
  return is_bound;
}

// Bytes a second of STREAM's triad. A rank that lacks the memory only meets the others.
static double triad(size_t megabytes, double seconds) {
  enum { piece = 1 << 16 };
  const size_t length = (megabytes << 20) / (3 * sizeof(double)) / piece * piece;
  double* arrays = length > 0 ? malloc(3 * length * sizeof(double)) : NULL;
  // The first touch puts a page in the memory of this rank's core.
  for (size_t i = 0; arrays != NULL && i < 3 * length; ++i) arrays[i] = 1;
  meet();
  if (arrays == NULL) return 0;
  const double start = MPI_Wtime();
  double elapsed = 0;
  size_t done = 0;
  for (; elapsed < seconds; done += piece) {
    double* restrict a = arrays + done % length;
    const double* restrict b = a + length;
    const double* restrict c = b + length;
    for (size_t i = 0; i < piece; ++i) a[i] = b[i] + 3 * c[i];
    __asm__ volatile("" : : "r"(a) : "memory");
    elapsed = MPI_Wtime() - start;
  }
  free(arrays);
  return 3 * sizeof(double) * (double)done / elapsed;
}

static void measure(int rank, const int* head, const int* ends, double* values) {
  const int what = head[0];
  int at = 0;
  while (at < 2 * head[2] && (ends[at] != rank || (what >= bind_to_cpu && at % 2 == 1))) ++at;
  const int partner = at < 2 * head[2] ? ends[at ^ 1] : -1;
  if (what == bind_to_cpu) {
    if (partner >= 0) values[at / 2] = bind_self(partner);
    return;
  }
  if (what == memory) {
    const double value = triad(partner >= 0 ? partner : 0, head[1] * 1e-6);
    if (partner >= 0) values[at / 2] = value;
    return;
  }
  const size_t size = partner >= 0 && what == rate ? (size_t)window * most_chunk : 0;
  char* buffer = memset(allocate(size, 1), 1, size);
  // The first message sets up the connection.
  if (partner >= 0)
    MPI_Sendrecv(NULL, 0, MPI_CHAR, partner, 0, NULL, 0, MPI_CHAR, partner, 0, MPI_COMM_WORLD,
                 MPI_STATUS_IGNORE);
  meet();
  if (partner >= 0 && at % 2 == 0)
    values[at / 2] = what == rate ? stream(partner, head[1] * 1e-6, buffer) : ping(partner, head[1] * 1e-6);
  if (partner >= 0 && at % 2 == 1) what == rate ? drain(partner, buffer) : pong(partner);
  free(buffer);
}

static void call_the_roll(int rank, int ranks) {
  char name[name_size] = "";
  gethostname(name, name_size - 1);
  char* names = allocate(rank == 0 ? ranks : 0, name_size);
  MPI_Gather(name, name_size, MPI_CHAR, names, name_size, MPI_CHAR, 0, MPI_COMM_WORLD);
  if (rank == 0) printf("rankfit-measured %d\n", ranks);
  for (size_t i = 0; rank == 0 && i < (size_t)ranks; ++i)
    printf("rankfit-measured %s\n", names + i * name_size);
  free(names);
}

int main(int argc, char** argv) {
  MPI_Init(&argc, &argv);
  int rank = 0;
  int ranks = 0;
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  MPI_Comm_size(MPI_COMM_WORLD, &ranks);
  // srun copies the input to every task, and would wait for those that do not read it.
  if (rank != 0 && freopen("/dev/null", "r", stdin) == NULL) MPI_Abort(MPI_COMM_WORLD, 1);
  call_the_roll(rank, ranks);
  int* ends = allocate(2 * (size_t)ranks, sizeof *ends);
  for (;;) {
    fflush(stdout);
    int head[3] = {stop, 0, 0};
    int is_whole = rank == 0 && scanf("%d %d %d", &head[0], &head[1], &head[2]) == 3 && head[2] <= ranks;
    for (int i = 0; is_whole && i < 2 * head[2]; ++i) is_whole = scanf("%d", &ends[i]) == 1;
    if (!is_whole) head[0] = stop;
    share(head, 3);
    if (head[0] == stop) break;
    share(ends, 2 * head[2]);
    double* values = allocate(2 * (size_t)head[2], sizeof *values);
    measure(rank, head, ends, values);
    // The values must not travel while others still measure.
    meet();
    MPI_Reduce(values, values + head[2], head[2], MPI_DOUBLE, MPI_SUM, 0, MPI_COMM_WORLD);
    for (int i = 0; rank == 0 && i < head[2]; ++i) printf("rankfit-measured %.6e\n", values[head[2] + i]);
    free(values);
  }
  free(ends);
  MPI_Finalize();
  return 0;
}
