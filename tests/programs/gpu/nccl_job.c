// nccl_job MODE [COUNT [BYTES]]: a job that moves its data by NCCL. With -DREAL_GPUS it is for the real
// library. With -DWITHOUT_MPI it takes its rank from RANK and WORLD_SIZE, as under torchrun.
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#ifndef WITHOUT_MPI
#include <mpi.h>
#endif
#ifdef REAL_GPUS
#include <cuda_runtime.h>
#include <nccl.h>
#else
#include "nccl_stand_in.h"
#endif

enum { most_bytes = 64 << 20, sending_threads = 4 };
static int rank, ranks;
static char *from, *to;

static void wait_for_gpu(void) {
#ifdef REAL_GPUS
  cudaDeviceSynchronize();
#endif
}

static double now(void) {
  struct timespec time;
  clock_gettime(CLOCK_MONOTONIC, &time);
  return (double)time.tv_sec + 1e-9 * (double)time.tv_nsec;
}

static void exchange(ncclComm_t comm, int own, int size, size_t count, ncclDataType_t type) {
  ncclGroupStart();
  ncclSend(from, count, type, (own + 1) % size, comm, NULL);
  ncclRecv(to, count, type, (own + size - 1) % size, comm, NULL);
  ncclGroupEnd();
}

static void each_operation(ncclComm_t comm, int own, int size) {
  ncclAllReduce(from, to, 600 * (size_t)size, ncclFloat32, ncclSum, comm, NULL);
  ncclAllGather(from, to, 70, ncclFloat16, comm, NULL);
  ncclReduceScatter(from, to, 11, ncclFloat64, ncclSum, comm, NULL);
  ncclBroadcast(from, to, 1001, ncclFloat32, size - 1, comm, NULL);
  ncclReduce(from, to, 333, ncclUint8, ncclSum, size / 2, comm, NULL);
  exchange(comm, own, size, 5000, ncclFloat64);
  exchange(comm, own, size, 17, ncclUint8);
  wait_for_gpu();
}

static void* exchange_often(void* world) {
  for (int i = 0; i < 20000; ++i) exchange(world, rank, ranks, 3, ncclFloat16);
  return NULL;
}

static void work(const char* mode, int count, size_t bytes, ncclComm_t world) {
  if (strcmp(mode, "mixed") == 0) {
    // The ranks of each half are in reverse.
    ncclComm_t half;
    const int size = (ranks + 1 - rank % 2) / 2;
    ncclCommSplit(world, rank % 2, -rank, &half, NULL);
    each_operation(world, rank, ranks);
    each_operation(half, size - 1 - rank / 2, size);
    ncclCommDestroy(half);
  } else if (strcmp(mode, "threads") == 0) {
    pthread_t threads[sending_threads];
    for (int i = 0; i < sending_threads; ++i) pthread_create(&threads[i], NULL, exchange_often, world);
    for (int i = 0; i < sending_threads; ++i) pthread_join(threads[i], NULL);
#ifndef WITHOUT_MPI
  } else if (strcmp(mode, "phases") == 0) {
    exchange(world, rank, ranks, 100, ncclUint8);
    MPI_Pcontrol(0);
    exchange(world, rank, ranks, 20, ncclUint8);
    MPI_Pcontrol(1);
    exchange(world, rank, ranks, 3, ncclUint8);
#endif
  } else {
    const double start = now();
    const int sends = strcmp(mode, "send") == 0;
    for (int i = 0; i < count; ++i)
      sends ? ncclSend(from, bytes, ncclUint8, 0, world, NULL)
            : ncclAllReduce(from, to, bytes / 4, ncclFloat32, ncclSum, world, NULL);
    wait_for_gpu();
    if (rank == 0) printf("loop time %.6f\n", now() - start);
  }
}

#ifdef WITHOUT_MPI
/// As a script does that imports its modules.
__attribute__((noinline)) static void start_slowly(void) {
  for (const double end = now() + 0.5; now() < end;) fclose(fopen("app", "r"));
}
#endif

int main(int argc, char** argv) {
  ncclUniqueId id = {"job"};
  if (strcmp(argv[1], "early") == 0) {
    ncclComm_t alone;
    ncclGetUniqueId(&id);
    ncclCommInitRank(&alone, 1, id, 0);
  }
#ifdef WITHOUT_MPI
  rank = atoi(getenv("RANK"));
  ranks = atoi(getenv("WORLD_SIZE"));
  if (getenv("SLOW_START")) start_slowly();
#else
  MPI_Init(&argc, &argv);
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
  MPI_Comm_size(MPI_COMM_WORLD, &ranks);
  if (rank == 0) ncclGetUniqueId(&id);
  MPI_Bcast(&id, sizeof id, MPI_BYTE, 0, MPI_COMM_WORLD);
#endif
#ifdef REAL_GPUS
  int gpus = 0;
  cudaGetDeviceCount(&gpus);
  cudaSetDevice(rank % gpus);
  // NCCL refuses two ranks on one GPU of a host, so those that share one are on hosts of different names.
  char host[32];
  snprintf(host, sizeof host, "host%d", rank / gpus);
  setenv("NCCL_HOSTID", host, 1);
  setenv("NCCL_SOCKET_IFNAME", "lo", 1);
  cudaMalloc((void**)&from, most_bytes);
  cudaMalloc((void**)&to, most_bytes);
#endif
  if (strcmp(argv[1], "unused") != 0 && strcmp(argv[1], "early") != 0) {
    ncclComm_t world;
    ncclCommInitRank(&world, ranks, id, rank);
    work(argv[1], argc > 2 ? atoi(argv[2]) : 1, argc > 3 ? atol(argv[3]) : 1 << 20, world);
    ncclCommDestroy(world);
  }
#ifndef WITHOUT_MPI
  MPI_Finalize();
#endif
  return 0;
}
