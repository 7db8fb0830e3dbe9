// MPI and OpenMP: all threads of all ranks share a fixed amount of work, and say where they run.
//
//   hybrid MILLIONS_OF_STEPS
//
// Each thread prints "thread RANK NUMBER HOST CPUS": those of its place if OpenMP binds it, else its own.

#define _GNU_SOURCE
#include <mpi.h>
#include <omp.h>
#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

static void say_where(int rank, const cpu_set_t* of_process) {
  cpu_set_t cpus = *of_process;
  if (omp_get_place_num() >= 0) {
    int numbers[CPU_SETSIZE];
    omp_get_place_proc_ids(omp_get_place_num(), numbers);
    CPU_ZERO(&cpus);
    for (int i = 0; i < omp_get_place_num_procs(omp_get_place_num()); ++i) CPU_SET(numbers[i], &cpus);
  }
  char host[256] = "";
  gethostname(host, sizeof host - 1);
  char line[8192];
  int length = snprintf(line, sizeof line, "thread %d %d %s", rank, omp_get_thread_num(), host);
  for (int cpu = 0, count = 0; cpu < CPU_SETSIZE; ++cpu) {
    if (CPU_ISSET(cpu, &cpus))
      length += snprintf(line + length, sizeof line - (size_t)length, "%c%d", count++ ? ',' : ' ', cpu);
  }
  line[length++] = '\n';
  if (write(STDOUT_FILENO, line, (size_t)length) < 0) MPI_Abort(MPI_COMM_WORLD, 1);
}

int main(int argc, char** argv) {
  int provided = 0;
  int rank = 0;
  int ranks = 0;
  MPI_Init_thread(&argc, &argv, MPI_THREAD_FUNNELED, &provided);
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  MPI_Comm_size(MPI_COMM_WORLD, &ranks);
  cpu_set_t cpus;
  sched_getaffinity(0, sizeof cpus, &cpus);
  const long steps = 1000000 * strtol(argc > 1 ? argv[1] : "0", NULL, 10);
  const double start = MPI_Wtime();
  long done = 0;
#pragma omp parallel reduction(+ : done)
  {
    say_where(rank, &cpus);
    volatile double value = 1;
#pragma omp for
    for (long step = rank; step < steps; step += ranks) {
      value = value * 0.999 + 1;
      ++done;
    }
  }
  MPI_Allreduce(MPI_IN_PLACE, &done, 1, MPI_LONG, MPI_SUM, MPI_COMM_WORLD);
  if (rank == 0) printf("steps %ld\ntook %f\n", done, MPI_Wtime() - start);
  MPI_Finalize();
  return 0;
}
