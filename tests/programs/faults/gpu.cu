// gpu MODE: kernels and copies whose counts and times are known. It prints the share of its time that the
// fault takes. nvcc builds it for a real GPU, and any C++ compiler for the stand-in. With -DWITH_MPI, each
// process is a rank.
#include <chrono>
#include <cstdio>
#include <cstdlib>
#include <string_view>
#include <thread>
#include <vector>
#ifdef WITH_MPI
#include <mpi.h>
#endif

#ifdef __CUDACC__
__device__ void spin(long nanoseconds) {
  const auto now = [] {
    long time;
    asm volatile("mov.u64 %0, %%globaltimer;" : "=l"(time));
    return time;
  };
  for (const long end = now() + nanoseconds; now() < end;) {
  }
}
__global__ void smooth(long nanoseconds) { spin(nanoseconds); }
__global__ void solve(long nanoseconds) { spin(nanoseconds); }
#define LAUNCH(kernel, stream, nanoseconds) kernel<<<1, 1, 0, stream>>>(nanoseconds)
#else
#include "../gpu/cuda_stand_in.h"
#define LAUNCH(kernel, stream, nanoseconds) stand_in_launch(#kernel, stream, nanoseconds)
#endif

namespace {

constexpr long millisecond = 1'000'000;

double now() {
  return std::chrono::duration<double>(std::chrono::steady_clock::now().time_since_epoch()).count();
}

double slow_kernel() {
  for (int step = 0; step < 40; ++step) {
    LAUNCH(smooth, nullptr, millisecond);
    LAUNCH(solve, nullptr, 18 * millisecond);  // planted: slow kernel
    LAUNCH(smooth, nullptr, millisecond);      // planted: second launch
    cudaDeviceSynchronize();                   // planted: wait
  }
  return 40 * 0.018;
}

volatile double sink;

/// The first computing is hidden behind the kernel, and the second is not.
double idle_gpu() {
  double idle = 0;
  for (int step = 0; step < 40; ++step) {
    LAUNCH(solve, nullptr, 14 * millisecond);
    for (const double end = now() + 0.013; now() < end;)
      for (int i = 0; i < 20000; ++i) sink = sink + 1;
    cudaDeviceSynchronize();
    const double start = now();
    while (now() < start + 0.012)
      for (int i = 0; i < 20000; ++i) sink = sink + 1;  // planted: idle GPU
    idle += now() - start;
  }
  return idle;
}

double tiny_kernels() {
  for (const double end = now() + 0.5; now() < end;) {
    for (int i = 0; i < 100; ++i) LAUNCH(smooth, nullptr, 20);  // planted: tiny kernels
  }
  return cudaDeviceSynchronize(), 0;
}

double graph() {
  cudaStream_t stream;
  cudaGraph_t graph;
  cudaGraphExec_t runnable;
  cudaStreamCreate(&stream);
  cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal);
  for (int i = 0; i < 5; ++i) LAUNCH(smooth, stream, millisecond);
  cudaStreamEndCapture(stream, &graph);
  cudaGraphInstantiateWithFlags(&runnable, graph, 0);
  for (int step = 0; step < 30; ++step) cudaGraphLaunch(runnable, stream);  // planted: graph
  return cudaStreamSynchronize(stream), 0.15;
}

double copies() {
  std::vector<char> host(50'000'000);
  void* device = nullptr;
  cudaMalloc(&device, host.size());
  cudaMemset(device, 0, host.size());
  for (int step = 0; step < 60; ++step) {
    cudaMemcpy(device, host.data(), host.size(), cudaMemcpyHostToDevice);  // planted: upload
    cudaMemcpy(host.data(), device, 1000, cudaMemcpyDeviceToHost);
  }
  return 0;
}

/// Both callers have the same depth of stack, and this function's frame varies in size.
[[gnu::noinline]] void launch_for(cudaStream_t stream, long nanoseconds, int room) {
  static_cast<volatile char*>(__builtin_alloca(room))[0] = 0;
  LAUNCH(smooth, stream, nanoseconds);
  sink = 0;
}
[[gnu::noinline]] void left(cudaStream_t stream, int room) { launch_for(stream, 10'000, room), sink = 1; }
[[gnu::noinline]] void right(cudaStream_t stream, int room) { launch_for(stream, 10'000, room), sink = 2; }

double threads(bool varies) {
  std::vector<std::thread> team;
  for (int i = 0; i < 4; ++i) {
    team.emplace_back([varies] {
      cudaStream_t stream;
      cudaStreamCreate(&stream);
      for (int step = 0; step < 6000; ++step)
        (step % 3 == 0 ? left : right)(stream, varies ? 16 + step % 7 * 16 : 16);
      cudaStreamSynchronize(stream);
    });
  }
  for (std::thread& thread : team) thread.join();
  return 0;
}

/// The GPU is idle before the threads start, and has four kernels at once while the main thread waits for
/// them.
double workers() {
  for (const double end = now() + 0.2; now() < end;)
    for (int i = 0; i < 20000; ++i) sink = sink + 1;  // planted: before the workers
  std::vector<std::thread> team;
  for (int i = 0; i < 4; ++i) {
    team.emplace_back([] {
      cudaStream_t stream;
      cudaStreamCreate(&stream);
      for (int step = 0; step < 10; ++step) LAUNCH(solve, stream, 60 * millisecond);
      cudaStreamSynchronize(stream);
    });
  }
  for (std::thread& thread : team) thread.join();
  return 0;
}

/// For the benchmark: so many kernels of this length. It prints its time.
void steady(int kernels, long nanoseconds) {
  const double start = now();
  for (int i = 0; i < kernels; ++i) {
    LAUNCH(solve, nullptr, nanoseconds);
    if (i % 10 == 9) cudaDeviceSynchronize();
  }
  std::printf("loop time %.6f\n", now() - start);
}

}  // namespace

int main(int argc, char** argv) {
  int rank = 0;
#ifdef WITH_MPI
  MPI_Init(&argc, &argv);
  MPI_Comm_rank(MPI_COMM_WORLD, &rank);
#endif
  const std::string_view mode = argv[1];
  const double start = now();
  int gpus = 1;
  cudaGetDeviceCount(&gpus);  // planted: start
  cudaSetDevice(rank / 2 % gpus);
  cudaDeviceSynchronize();
  if (mode == "steady") steady(std::atoi(argv[2]), std::atol(argv[3]));
  const double seconds = mode == "slow"                          ? slow_kernel()
                         : mode == "idle"                        ? idle_gpu()
                         : mode == "tiny"                        ? tiny_kernels()
                         : mode == "graph"                       ? graph()
                         : mode == "copies"                      ? copies()
                         : mode == "workers"                     ? workers()
                         : mode == "threads" || mode == "alloca" ? threads(mode == "alloca")
                                                                 : 0;
  if (rank == 0 && mode != "steady") std::printf("%f\n", seconds / (now() - start));
  if (argc > 2 && std::string_view(argv[2]) == "reset") cudaDeviceReset();
#ifdef WITH_MPI
  MPI_Finalize();
#endif
}
