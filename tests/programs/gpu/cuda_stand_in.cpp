// Plays the parts of CUDA's driver and runtime. Work takes its turn in its stream, and a wait sleeps until it
// is due.
//   STAND_IN_GPUS     how many there are; by default 1
//   STAND_IN_OLD      if set, the driver is that of CUDA 12
//   STAND_IN_SLOW     if set, it takes 0.2 s to start, as a real one does
#include "cuda_stand_in.h"

#include <dlfcn.h>

#include <algorithm>
#include <atomic>
#include <cstdio>
#include <cstdlib>
#include <deque>
#include <map>
#include <mutex>
#include <thread>
#include <vector>

#include "stand_in_tool.hpp"

struct Graph {
  std::vector<Work> nodes;
};
struct Stream {
  std::uint32_t number;
  std::uint64_t busy_until = 0;
  Graph* capture = nullptr;
};

Tool stand_in_tool;

namespace {

const int gpus = getenv("STAND_IN_GPUS") ? atoi(getenv("STAND_IN_GPUS")) : 1;
std::mutex mutex;
std::deque<Stream> streams{{7}};
std::atomic<std::uint32_t> last_id, active_gpus;
std::atomic<bool> has_started;
int device = 0;

void start() {
  static std::once_flag once;
  std::call_once(once, [] {
    has_started = true;
    if (const char* path = getenv("CUDA_INJECTION64_PATH"))
      if (void* tool = dlopen(path, RTLD_NOW))
        reinterpret_cast<int (*)()>(dlsym(tool, "InitializeInjection"))();
    for (const std::uint64_t end = gpu_now() + 200'000'000; getenv("STAND_IN_SLOW") && gpu_now() < end;) {
    }
  });
}

struct Called {
  explicit Called(Call own, std::uint32_t outer = 0) : call(own), id(outer != 0 ? outer : ++last_id) {
    start();
    active_gpus |= 1U << device;
    if (stand_in_tool.on_call) stand_in_tool.on_call(call, true, id);
  }
  ~Called() {
    if (stand_in_tool.on_call) stand_in_tool.on_call(call, false, id);
  }
  Call call;
  std::uint32_t id;
};

Stream& or_default(Stream* stream) { return stream != nullptr ? *stream : streams.front(); }

void enqueue(Work work, Stream& stream, std::uint32_t id) {
  if (stream.capture != nullptr) return stream.capture->nodes.push_back(work);
  const std::scoped_lock lock(mutex);
  work.start = std::max(gpu_now(), stream.busy_until);
  work.device = device, work.stream = stream.number, work.correlation_id = id;
  stream.busy_until = work.start + work.nanoseconds;
  if (stand_in_tool.on_work) stand_in_tool.on_work(work);
}

/// It spins at the end, as CUDA does.
int wait_for(const Stream& stream) {
  while (gpu_now() < stream.busy_until)
    if (gpu_now() + 500'000 < stream.busy_until) std::this_thread::sleep_for(std::chrono::microseconds(200));
  return 0;
}

std::map<const void*, const char*>& kernel_names() {
  static std::map<const void*, const char*> names;
  return names;
}
thread_local cudaStream_t configured_stream;

}  // namespace

int stand_in_launch(const char* kernel, cudaStream_t stream, long nanoseconds) {
  const Called runtime(launch), driver(driver_launch, runtime.id);
  return enqueue({launch, kernel, std::uint64_t(nanoseconds)}, or_default(stream), runtime.id), 0;
}
int cudaSetDevice(int number) { return start(), device = number, 0; }
int cudaGetDeviceCount(int* count) { return start(), *count = gpus, 0; }
int cudaDeviceReset() { return active_gpus = 0, 0; }
int cudaMalloc(void** memory, size_t) { return Called(allocate), *memory = nullptr, 0; }

/// At 10 GB/s.
int cudaMemcpy(void*, const void*, size_t bytes, cudaMemcpyKind kind) {
  const Called called(copy);
  enqueue({copy, nullptr, bytes / 10, bytes, std::uint8_t(kind)}, streams.front(), called.id);
  return wait_for(streams.front());
}
int cudaMemset(void*, int, size_t bytes) {
  return enqueue({set, nullptr, bytes / 1000, bytes}, streams.front(), Called(set).id), 0;
}
int cudaStreamCreate(cudaStream_t* stream) {
  const std::scoped_lock lock(mutex);
  return *stream = &streams.emplace_back(Stream{std::uint32_t(7 + streams.size())}), 0;
}
int cudaStreamSynchronize(cudaStream_t stream) {
  const Called called(stream_wait);
  return wait_for(or_default(stream));
}
int cudaDeviceSynchronize() {
  const Called called(device_wait);
  return std::ranges::for_each(streams, wait_for), 0;
}
int cudaStreamBeginCapture(cudaStream_t stream, int) { return stream->capture = new Graph, 0; }
int cudaStreamEndCapture(cudaStream_t stream, cudaGraph_t* graph) {
  return *graph = stream->capture, stream->capture = nullptr, 0;
}
int cudaGraphInstantiateWithFlags(cudaGraphExec_t* runnable, cudaGraph_t graph, unsigned long long) {
  return *runnable = graph, 0;
}
int cudaGraphLaunch(cudaGraphExec_t graph, cudaStream_t stream) {
  const Called runtime(graph_launch), driver(driver_graph_launch, runtime.id);
  for (const Work& node : graph->nodes) enqueue(node, or_default(stream), runtime.id);
  return 0;
}

extern "C" {
int cuDeviceGetCount(int* count) { return has_started ? *count = gpus, 0 : 3; }
int cuDriverGetVersion(int* version) { return *version = getenv("STAND_IN_OLD") ? 12000 : 13000, 0; }
int cuDeviceGet(int* handle, int number) { return *handle = number, 0; }
int cuDevicePrimaryCtxGetState(int handle, unsigned*, int* is_active) {
  return *is_active = (active_gpus >> handle & 1) != 0, 0;
}
int cuDeviceGetPCIBusId(char* text, int size, int handle) {
  return snprintf(text, size, "0000:%02X:00.0", 0xa0 + handle), 0;
}

// What the code that nvcc generates calls.
struct Extent {
  unsigned x, y, z;
};
void** __cudaRegisterFatBinary(void*) { return nullptr; }
void __cudaRegisterFatBinaryEnd(void**) {}
void __cudaUnregisterFatBinary(void**) {}
void __cudaInitModule(void**) {}
void __cudaRegisterFunction(void**, const void* function, const char* name) {
  kernel_names()[function] = name;
}
int __cudaPushCallConfiguration(Extent, Extent, size_t, cudaStream_t stream) {
  return configured_stream = stream, 0;
}
int __cudaPopCallConfiguration(Extent*, Extent*, size_t*, cudaStream_t* stream) {
  return *stream = configured_stream, 0;
}
int __cudaGetKernel(const void** kernel, const void* function) { return *kernel = function, 0; }
int cudaLaunchKernel(const void* kernel, Extent, Extent, void** arguments, size_t, cudaStream_t stream) {
  return stand_in_launch(kernel_names()[kernel], stream, *static_cast<long*>(arguments[0]));
}
int __cudaLaunchKernel(const void* kernel, Extent grid, Extent block, void** arguments, size_t,
                       cudaStream_t stream) {
  return cudaLaunchKernel(kernel, grid, block, arguments, 0, stream);
}
}
