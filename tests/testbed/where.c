/* Prints "rank host cpus" for every rank, in rank order; cpus are OS indices, like 0,1,4. */
#define _GNU_SOURCE
#include <mpi.h>
#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

struct place {
  char host[72];
  cpu_set_t cpus;
};

int main(int argc, char** argv) {
  int rank, size;
  MPI_Init(&argc, &argv);
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  MPI_Comm_size(MPI_COMM_WORLD, &size);

  struct place mine = {0}, *all = calloc(size, sizeof mine);
  if (!all || gethostname(mine.host, sizeof mine.host - 1) ||
      sched_getaffinity(0, sizeof mine.cpus, &mine.cpus)) {
    perror("where");
    free(all);
    return MPI_Abort(MPI_COMM_WORLD, 1);
  }
  MPI_Gather(&mine, sizeof mine, MPI_BYTE, all, sizeof mine, MPI_BYTE, 0, MPI_COMM_WORLD);
  for (int r = 0; rank == 0 && r < size; r++) {
    printf("%d %s", r, all[r].host);
    for (int cpu = 0, n = 0; cpu < CPU_SETSIZE; cpu++)
      if (CPU_ISSET(cpu, &all[r].cpus)) printf("%c%d", n++ ? ',' : ' ', cpu);
    putchar('\n');
  }
  fflush(stdout);
  free(all);
  MPI_Finalize();
  return 0;
}
