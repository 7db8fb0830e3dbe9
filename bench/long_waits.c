// On 2 ranks: rank 0 alternates between computing and bursts of short calls, and now and then one of those
// calls waits long for rank 1. It prints its seconds in MPI and in all. The time in MPI is that of the
// bursts, less that of the same bursts with a function that does nothing.
#include <mpi.h>
#include <stdio.h>
#include <unistd.h>

enum { rounds = 400, calls_per_round = 25000, rounds_per_wait = 80 };

typedef int Exchange(const void*, int, MPI_Datatype, int, int, void*, int, MPI_Datatype, int, int, MPI_Comm,
                     MPI_Status*);

static int do_nothing(void) { return 0; }

static double burst(Exchange* volatile exchange, int waiting_call) {
  double out = 0;
  double in = 0;
  const double start = MPI_Wtime();
  for (int call = 0; call < calls_per_round; ++call) {
    const int peer = call == waiting_call;
    exchange(&out, 1, MPI_DOUBLE, peer, 0, &in, 1, MPI_DOUBLE, peer, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
  }
  return MPI_Wtime() - start;
}

int main(int argc, char** argv) {
  MPI_Init(&argc, &argv);
  const double began = MPI_Wtime();
  int rank = 0;
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  double in_mpi = 0;
  for (int round = 0; round < rounds; ++round) {
    const int waits = round % rounds_per_wait == 0;
    if (rank == 1 && waits) {
      double value = 0;
      MPI_Recv(&value, 1, MPI_DOUBLE, 0, 0, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
      usleep(30000 + 700 * round);
      MPI_Send(&value, 1, MPI_DOUBLE, 0, 0, MPI_COMM_WORLD);
    }
    if (rank != 0) continue;
    in_mpi +=
        burst(MPI_Sendrecv, waits ? 12345 + round : -1) - burst((Exchange*)(void (*)(void))do_nothing, -1);
    for (const double end = MPI_Wtime() + 0.003; MPI_Wtime() < end;) {
    }
  }
  if (rank == 0) printf("%.6f %.6f\n", in_mpi, MPI_Wtime() - began);
  return MPI_Finalize();
}
