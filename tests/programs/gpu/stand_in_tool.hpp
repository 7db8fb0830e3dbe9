// What the stand-in for CUDA tells the stand-in for CUPTI.
#pragma once

#include <chrono>
#include <cstdint>

/// Their ids are their positions. The last two are the driver's.
inline constexpr const char* callback_names[] = {nullptr,
                                                 "cudaLaunchKernel_v7000",
                                                 "cudaMemcpy_v3020",
                                                 "cudaMemset_v3020",
                                                 "cudaGraphLaunch_v10000",
                                                 "cudaStreamSynchronize_v3020",
                                                 "cudaDeviceSynchronize_v3020",
                                                 "cudaMalloc_v3020",
                                                 "cuLaunchKernel",
                                                 "cuGraphLaunch"};
enum Call {
  launch = 1,
  copy,
  set,
  graph_launch,
  stream_wait,
  device_wait,
  allocate,
  driver_launch,
  driver_graph_launch,
  call_count
};

struct Work {
  Call call;
  const char* name;
  std::uint64_t nanoseconds, bytes;
  std::uint8_t copy_kind;
  std::uint64_t start = 0;
  std::uint32_t device = 0, stream = 0, correlation_id = 0;
};

struct Tool {
  void (*on_call)(Call call, bool enters, std::uint32_t correlation_id);
  void (*on_work)(const Work& work);
};
extern "C" Tool stand_in_tool;

/// The GPU's clock is far from any of the host's.
inline std::uint64_t gpu_now() {
  return std::chrono::steady_clock::now().time_since_epoch().count() + 987'654'321'000'000;
}
