// An irregular halo exchange: halo [STEPS [CELLS]].
//
// Each rank owns a round patch at a random spot of a square, as after a mesh partitioner that numbers its
// parts in no useful order. Patches that overlap exchange values in every step, more the deeper they overlap.
#include <math.h>
#include <mpi.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>

typedef struct {
  int rank;
  int length;
  double* outgoing;
  double* incoming;
} Neighbour;

static void* allocate(size_t count, size_t size) {
  void* memory = calloc(count, size);
  if (memory == NULL) MPI_Abort(MPI_COMM_WORLD, 1);
  return memory;
}

// In [0, 1), and the same on every rank.
static double coordinate(int rank, int axis) {
  uint64_t bits = (2 * (uint64_t)rank + axis + 1) * 0x9e3779b97f4a7c15U;
  bits = (bits ^ bits >> 32) * 0xd6e8feb86659fd93U;
  bits = (bits ^ bits >> 32) * 0xd6e8feb86659fd93U;
  return (double)(bits >> 11) * 0x1p-53;
}

// From 0 to 1. The reach gives a patch about eight neighbours.
static double overlap(int a, int b, int ranks) {
  const double reach = 1.7 / sqrt(ranks);
  return fmax(0, 1 - hypot(coordinate(a, 0) - coordinate(b, 0), coordinate(a, 1) - coordinate(b, 1)) / reach);
}

static int find_neighbours(int rank, int ranks, int cells, Neighbour* neighbours) {
  int count = 0;
  for (int other = 0; other < ranks; ++other) {
    const int length = (int)(overlap(rank, other, ranks) * cells / 4);
    if (other == rank || length == 0) continue;
    neighbours[count++] =
        (Neighbour){other, length, allocate(length, sizeof(double)), allocate(length, sizeof(double))};
  }
  return count;
}

static void exchange(double* field, Neighbour* neighbours, int count, MPI_Request* requests) {
  for (int i = 0; i < count; ++i) {
    Neighbour* n = &neighbours[i];
    for (int cell = 0; cell < n->length; ++cell) n->outgoing[cell] = field[cell];
    MPI_Irecv(n->incoming, n->length, MPI_DOUBLE, n->rank, 0, MPI_COMM_WORLD, &requests[i]);
    MPI_Isend(n->outgoing, n->length, MPI_DOUBLE, n->rank, 0, MPI_COMM_WORLD, &requests[count + i]);
  }
  for (int i = 0; i < 2 * count; ++i) MPI_Wait(&requests[i], MPI_STATUS_IGNORE);
  for (int i = 0; i < count; ++i) {
    const Neighbour* n = &neighbours[i];
    for (int cell = 0; cell < n->length; ++cell)
      field[cell] += 0.05 * (n->incoming[cell] - n->outgoing[cell]);
  }
}

// Returns the largest value.
static double smooth(double* field, int cells) {
  double largest = 0;
  for (int cell = 1; cell + 1 < cells; ++cell) {
    field[cell] = (field[cell - 1] + 2 * field[cell] + field[cell + 1]) / 4;
    largest = fmax(largest, field[cell]);
  }
  return largest;
}

int main(int argc, char** argv) {
  MPI_Init(&argc, &argv);
  int rank = 0;
  int ranks = 0;
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  MPI_Comm_size(MPI_COMM_WORLD, &ranks);
  const int steps = argc > 1 ? atoi(argv[1]) : 100;
  const int cells = argc > 2 ? atoi(argv[2]) : 20000;
  if (steps < 1 || cells < 4) {
    if (rank == 0) fputs("usage: halo [STEPS [CELLS]], with at least 1 step and 4 cells\n", stderr);
    MPI_Finalize();
    return 2;
  }

  double* field = allocate(cells, sizeof *field);
  for (int cell = 0; cell < cells; ++cell) field[cell] = coordinate(rank, 0) + sin(0.01 * cell);
  Neighbour* neighbours = allocate(ranks, sizeof *neighbours);
  const int count = find_neighbours(rank, ranks, cells, neighbours);
  MPI_Request* requests = allocate(2 * (size_t)ranks, sizeof(MPI_Request));

  double largest = 0;
  MPI_Barrier(MPI_COMM_WORLD);
  const double start = MPI_Wtime();
  for (int step = 0; step < steps; ++step) {
    exchange(field, neighbours, count, requests);
    largest = smooth(field, cells);
    MPI_Allreduce(MPI_IN_PLACE, &largest, 1, MPI_DOUBLE, MPI_MAX, MPI_COMM_WORLD);
  }
  if (rank == 0)
    printf("halo: %d ranks, %d steps, result %.12f\nloop time %.3f s\n", ranks, steps, largest,
           MPI_Wtime() - start);

  for (int i = 0; i < count; ++i) {
    free(neighbours[i].outgoing);
    free(neighbours[i].incoming);
  }
  free(requests);
  free(neighbours);
  free(field);
  MPI_Finalize();
  return 0;
}
