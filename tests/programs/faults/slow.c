// Reasons why a job is slow, by name. Where one has a share of the time, rank 0 prints it.
#include <fcntl.h>
#include <mpi.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "work.h"

enum { large = 4 << 20 };
static int rank;
static int ranks;
static char data[large];
static char name[32];

/// Rank 0 tells when the time is up, so that all take the same number of rounds.
static int goes_on(double start) {
  int answer = now() < start + 1;
  MPI_Bcast(&answer, 1, MPI_INT, 0, MPI_COMM_WORLD);
  return answer;
}

static void check(long result) {
  if (result < 0) abort();
}

APART static void tiny_writes(void) {
  const int file = open(name, O_WRONLY | O_CREAT, 0600);
  for (int i = 0; i < 20000; ++i) {
    check(write(file, data, 8));  // planted: tiny
  }
  close(file);
}

APART static void flushed_lines(void) {
  FILE* file = fopen(name, "w");
  for (int i = 0; i < 20000; ++i) {
    fprintf(file, "step %d\n", i), fflush(file);  // planted: flushed
  }
  fclose(file);
}

APART static void synchronous_writes(void) {
  const int file = open(name, O_WRONLY | O_CREAT | O_SYNC, 0600);
  for (int i = 0; i < 20; ++i) {
    check(write(file, data, 1 << 16));  // planted: synchronous
  }
  close(file);
}

APART static void many_opens(void) {
  for (int i = 0; i < 5000; ++i) {
    close(open(name, O_WRONLY | O_CREAT, 0600));  // planted: opens
  }
}

APART static void one_writer(void) {
  const int file = rank == 0 ? open(name, O_WRONLY | O_CREAT, 0600) : -1;
  for (int i = 0; rank == 0 && i < 20; ++i) {
    check(pwrite(file, data, large, 0));  // planted: writer
  }
  if (rank == 0) close(file);
}

APART static void mpi_io(void) {
  MPI_File file;
  MPI_File_open(MPI_COMM_WORLD, "shared.dat", MPI_MODE_CREATE | MPI_MODE_WRONLY, MPI_INFO_NULL, &file);
  const MPI_Offset start = (MPI_Offset)rank * large;
  for (int i = 0; i < 40; ++i) {
    MPI_File_write_at(file, start, data, large, MPI_BYTE, MPI_STATUS_IGNORE);  // planted: mpi-io
  }
  MPI_File_close(&file);
}

static void pass_around(int size, int times) {
  const int to = (rank + 1) % ranks;
  const int from = (rank + ranks - 1) % ranks;
  char* inbox = data + large / 2;
  MPI_Comm all = MPI_COMM_WORLD;
  MPI_Status status;
  for (int i = 0; i < times; ++i) {
    MPI_Sendrecv(data, size, MPI_BYTE, to, 0, inbox, size, MPI_BYTE, from, 0, all, &status);  // planted: ring
  }
}

APART static void latency(void) { pass_around(8, 20000); }
APART static void bandwidth(void) { pass_around(large / 2, 50); }

APART static void imbalance(void) {
  if (rank == 1) {
    WORK(0.08);  // planted: imbalance
  }
}

APART static void imbalance_before_io(void) {
  imbalance();
  MPI_File file;
  MPI_File_open(MPI_COMM_WORLD, "shared.dat", MPI_MODE_CREATE | MPI_MODE_WRONLY, MPI_INFO_NULL, &file);
  MPI_File_write_all(file, data, 8192, MPI_BYTE, MPI_STATUS_IGNORE);
  MPI_File_close(&file);
}

static void* write_for_main(void* unused) {
  synchronous_writes();
  return unused;
}

APART static void writer_thread(void) {
  pthread_t thread;
  for (int i = 0; i < 10; ++i)
    pthread_create(&thread, NULL, write_for_main, NULL), pthread_join(thread, NULL);
}

APART static void asleep(void) {
  usleep(80000);  // planted: asleep
  check(access(".", F_OK));
}

APART static void healthy(void) {
  WORK(0.02);
  WORK(0.02);
  WORK(0.02);
  WORK(0.02);
}

int main(int argc, char** argv) {
  static const struct {
    const char* name;
    void (*step)(void);
  } faults[] = {{"tiny", tiny_writes},
                {"flushed", flushed_lines},
                {"synchronous", synchronous_writes},
                {"opens", many_opens},
                {"writer", one_writer},
                {"mpi-io", mpi_io},
                {"latency", latency},
                {"bandwidth", bandwidth},
                {"imbalance", imbalance},
                {"asleep", asleep},
                {"checkpoint", imbalance_before_io},
                {"thread", writer_thread},
                {"healthy", healthy}};
  MPI_Init(&argc, &argv);
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  MPI_Comm_size(MPI_COMM_WORLD, &ranks);
  snprintf(name, sizeof name, "rank%d.dat", rank);
  const double start = now();
  double part = 0;
  while (goes_on(start)) {
    WORK(0.002);
    const double before = now();
    for (size_t i = 0; i < sizeof faults / sizeof *faults; ++i) {
      if (argc > 1 && strcmp(argv[1], faults[i].name) == 0) faults[i].step();
    }
    part += now() - before;
    MPI_Barrier(MPI_COMM_WORLD);
  }
  if (rank == 0) printf("%f\n", part / (now() - start));
  MPI_Finalize();
  return 0;
}
