#pragma once

#include <array>
#include <atomic>
#include <csignal>
#include <span>

#include "profiler/collectors/common/paths.hpp"
#include "profiler/collectors/common/threads.hpp"
#include "profiler/runtime/collector_interface.hpp"

// librankfit-collectors.so has what the collectors share. Each of them is a library that adds itself when it
// is loaded.
namespace rankfit::collectors {

struct GpuStream {
  std::uint32_t gpu;
  std::uint32_t number;
};

/// Any of the functions may be null.
struct Collector {
  /// Both run on that thread.
  void (*begin_thread)(Thread& thread) = nullptr;
  void (*end_thread)(Thread& thread) = nullptr;

  /// A fork has made a child, in which nothing is collected.
  void (*leave_in_child)() = nullptr;

  /// MPI is about to end.
  void (*stop)() = nullptr;

  /// Members of the rank's "code" record, each with a comma after it. A signal handler may call these two.
  void (*write_members)(runtime::PartFile& out) = nullptr;
  void (*write_records)(runtime::PartFile& out, int rank) = nullptr;

  void (*note_sample)(const Thread& thread, std::int64_t time, std::int64_t nanoseconds, Path path) = nullptr;
  /// One thread at a time calls it. The name must last.
  void (*note_gpu_work)(GpuStream stream, const char* name, std::int64_t begin, std::int64_t end) = nullptr;
  const runtime::TraceHooks* trace = nullptr;
  const runtime::IoHooks* io = nullptr;
};

/// False if nothing is collected in this process.
bool add_collector(const Collector& collector);

std::span<const Collector> loaded_collectors();

template <class Hook, class... Arguments>
void for_each_collector(Hook Collector::*hook, Arguments&&... arguments) {
  for (const Collector& collector : loaded_collectors()) {
    if (collector.*hook != nullptr) (collector.*hook)(arguments...);
  }
}

/// Whether a profile is wanted of this process: not of a shell or a launcher, say. It can be asked before the
/// collectors have started.
bool is_wanted();

/// False in the child of a fork.
bool is_own_process();

/// Until MPI_Finalize.
bool is_collecting();

/// Whether the present phase counts.
bool is_measured();

/// When the process became a rank, by MPI_Init or its first NCCL communicator, or else 0. Its profile starts
/// then.
extern std::atomic<std::int64_t> rank_started_at;
inline std::int64_t rank_start() { return rank_started_at; }

/// Those of the calling thread.
OpenCall current_mpi_call();
OpenCall current_io_call();

/// That of the library which is recording.
decltype(&runtime::io::count_byte_call) byte_call_counter();

/// As `runtime::claim_signal`, for the one set of handlers that the collectors have.
void take_signal(int signal, bool (*handler)(siginfo_t* info, void* context));

void add_own_cpu_ns(std::int64_t nanoseconds);

}  // namespace rankfit::collectors
