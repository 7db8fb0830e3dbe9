#include "profiler/collectors/cuda/activities.hpp"

#include <algorithm>
#include <cstdlib>
#include <mutex>
#include <set>
#include <string>
#include <vector>

#include "profiler/collectors/cuda/calls.hpp"
#include "profiler/collectors/cuda/cupti.hpp"
#include "profiler/collectors/cuda/idle_time.hpp"
#include "profiler/runtime/counting/call_timer.hpp"
#include "profiler/runtime/gpu/gpu_use.hpp"
#include "profiler/runtime/recording/periodic_thread.hpp"

namespace rankfit::collectors::cuda {
namespace {

using schema::GpuWork;

constexpr std::size_t buffer_size = 1 << 20;

/// Times are CUPTI's.
struct Operation {
  GpuWork work;
  const char* name;
  std::uint64_t start;
  std::uint64_t end;
  GpuStream stream;
  std::uint32_t correlation_id;
  std::uint64_t bytes = 0;
};

GpuWork work_of(const cupti::Transfer& transfer) {
  using enum cupti::CopyKind;
  if (transfer.kind == cupti::Kind::memset) return GpuWork::set;
  if (transfer.copy_kind == host_to_device || transfer.copy_kind == host_to_array) return GpuWork::to_gpu;
  if (transfer.copy_kind == device_to_host || transfer.copy_kind == array_to_host) return GpuWork::from_gpu;
  return transfer.copy_kind == peer_to_peer ? GpuWork::between_gpus : GpuWork::within_gpu;
}

class ActivityReader {
 public:
  void read(std::uint8_t* buffer, std::size_t used) {
    const std::scoped_lock lock(mutex_);
    std::vector<Operation> operations;
    for (const cupti::Kind* record = nullptr; library.next_record(buffer, used, &record) == cupti::success;) {
      if (const std::optional<Operation> operation = operation_in(record)) operations.push_back(*operation);
    }
    std::ranges::sort(operations, {}, &Operation::start);
    std::uint64_t now = 0;
    library.get_timestamp(&now);
    clock_offset_ = runtime::precise_now() - static_cast<std::int64_t>(now);
    busy_.clear();
    for (const Operation& operation : operations) add(operation);
    note_busy(busy_);
  }

  void finish() {
    const std::scoped_lock lock(mutex_);
    blame_all_samples();
    for (const std::uint32_t gpu : gpus_) runtime::note_gpu(static_cast<int>(gpu));
  }

 private:
  /// CUPTI's copy goes when the kernel's module is unloaded.
  const char* lasting(const char* name) {
    const std::string_view text = name != nullptr ? name : "(unnamed kernel)";
    const auto known = names_.find(text);
    return (known != names_.end() ? known : names_.emplace(text).first)->c_str();
  }

  std::optional<Operation> operation_in(const cupti::Kind* record) {
    using cupti::Kind;
    if (*record == Kind::concurrent_kernel) {
      const auto& kernel = *reinterpret_cast<const cupti::Kernel*>(record);
      return Operation{GpuWork::kernel, lasting(kernel.name),           kernel.start,
                       kernel.end,      {kernel.device, kernel.stream}, kernel.correlation_id};
    }
    if (*record != Kind::memcpy && *record != Kind::peer_memcpy && *record != Kind::memset)
      return std::nullopt;
    const auto& transfer = *reinterpret_cast<const cupti::Transfer*>(record);
    const bool is_copy = *record == Kind::memcpy;
    if (is_copy && transfer.copy_kind == cupti::CopyKind::host_to_host) return std::nullopt;
    const bool is_pageable = is_copy && (transfer.source_memory == cupti::pageable_memory ||
                                         transfer.destination_memory == cupti::pageable_memory);
    return Operation{work_of(transfer),
                     is_pageable ? schema::pageable_copy : "",
                     transfer.start,
                     transfer.end,
                     {transfer.device, transfer.stream},
                     *record == Kind::peer_memcpy
                         ? reinterpret_cast<const cupti::PeerCopy*>(record)->correlation_id
                         : transfer.correlation_id,
                     transfer.bytes};
  }

  void add(const Operation& operation) {
    // One that was still running, or that CUPTI had no room to time.
    if (operation.start == 0 || operation.end < operation.start) return totals.drop(1);
    gpus_.insert(operation.stream.gpu);
    const std::optional<Origin> origin = origin_of(operation.correlation_id);
    if (!origin || !origin->counts()) return;
    const Interval& time =
        busy_.emplace_back(Interval{static_cast<std::int64_t>(operation.start) + clock_offset_,
                                    static_cast<std::int64_t>(operation.end) + clock_offset_});
    totals.add(operation.work, operation.name, *origin, time.end - time.begin, operation.bytes);
    for_each_collector(&Collector::note_gpu_work, operation.stream,
                       operation.work == GpuWork::kernel ? operation.name : name_of(operation.work).data(),
                       time.begin, time.end);
  }

  std::mutex mutex_;
  std::set<std::string, std::less<>> names_;
  std::set<std::uint32_t> gpus_;
  std::vector<Interval> busy_;
  std::int64_t clock_offset_ = 0;
};

/// It is never destroyed, as CUPTI calls until the exit.
ActivityReader& reader() {
  static auto& one = *new ActivityReader;
  return one;
}

runtime::PeriodicThread& flusher() {
  static auto& one = *new runtime::PeriodicThread;
  return one;
}

/// Without one, CUPTI drops its records, and counts them.
void lend_buffer(std::uint8_t** buffer, std::size_t* size, std::size_t* most_records) {
  *buffer = static_cast<std::uint8_t*>(std::malloc(buffer_size));
  *size = *buffer != nullptr ? buffer_size : 0;
  *most_records = 0;
}

void count_dropped(void* context, std::uint32_t stream) {
  if (std::size_t dropped = 0; library.dropped_records(context, stream, &dropped) == cupti::success)
    totals.drop(dropped);
}

void take_buffer(void* context, std::uint32_t stream, std::uint8_t* buffer, std::size_t /*size*/,
                 std::size_t used) {
  try {
    if (used > 0 && is_collecting()) reader().read(buffer, used);
  } catch (const std::bad_alloc&) {
    totals.drop(used / sizeof(cupti::Kernel));
  }
  count_dropped(context, stream);
  std::free(buffer);
}

}  // namespace

void enable_activities() {
  require(library.register_buffers(lend_buffer, take_buffer));
  // The other kind of kernel record would make the kernels run one after the other.
  for (const cupti::Kind kind :
       {cupti::Kind::concurrent_kernel, cupti::Kind::memcpy, cupti::Kind::peer_memcpy, cupti::Kind::memset})
    require(library.enable(kind));
}

void start_flushing() {
  flusher().start(
      [](runtime::Seconds now) {
        if (now.count() > 0.5) library.flush_all(cupti::flush_of_ended_work);
        return now + std::chrono::seconds(1);
      },
      {});
}

void finish_activities() {
  flusher().stop();
  library.flush_all(cupti::forced_flush);
  count_dropped(nullptr, 0);
  reader().finish();
}

}  // namespace rankfit::collectors::cuda
