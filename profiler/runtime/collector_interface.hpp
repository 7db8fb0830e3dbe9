#pragma once

#include <cstdint>
#include <string_view>

#include "profiler/runtime/io/streams.hpp"
#include "profiler/runtime/recording/part_file.hpp"

// The collectors are libraries of their own, so that they cost nothing unless they are loaded. They and the
// runtime for an MPI library know each other only through these tables.
namespace rankfit::runtime {

/// The first four may be called by a signal handler.
struct MpiState {
  /// The MPI function that the calling thread is in, or null.
  const char* (*current_call)();
  /// The same for a function of I/O.
  const char* (*current_io_call)();
  decltype(&io::count_byte_call) count_byte_call;
  /// False during the start-up, and while the program has switched profiling off.
  bool (*is_measured)();
  /// The function that any thread is in, or null.
  const char* (*call_of)(int thread);
  /// The members of a JSON object that name the ranks that it waits for, each with a comma after it.
  void (*write_peers)(PartFile& out, int thread);
  /// Rises when the rank starts a call, unless that only polls.
  std::uint64_t (*progress)();
  /// Whether a thread is in a call, or has polled since the last time that this was asked.
  bool (*is_waiting)();
};

/// Times are those of `precise_now`.
struct TraceHooks {
  void (*note_call)(const char* name, std::int64_t begin, std::int64_t end);
  /// A call that no rank of the world leaves before all have entered it.
  void (*note_sync_point)(std::int64_t begin, std::int64_t end);
};

/// One call that has ended.
struct IoCall {
  const char* function;  // it lasts
  schema::IoInterface interface;
  schema::IoOperation operation;
  std::uint32_t file;  // from `number_of_file`
  std::uint64_t bytes;
  std::int64_t nanoseconds;
};

/// A signal handler may call them. They keep errno.
struct IoHooks {
  /// Below 65,536.
  std::uint32_t (*number_of_file)(std::string_view name);
  void (*note_call)(const IoCall& call);
};

struct CollectorHooks {
  /// MPI has started, and its runtime takes over the recording. Returns null unless calls are to be traced.
  const TraceHooks* (*join)(const MpiState& mpi);
  void (*stop)();
  /// A signal handler may call it.
  void (*write)(PartFile& out, int rank);
  /// Takes the stacks of all other threads, and writes them as one record. `mpi` may be null.
  void (*write_stacks)(PartFile& out, int rank, const MpiState* mpi);
  /// An upper estimate of the CPU time that the collectors have used.
  std::int64_t (*own_cpu_ns)();
  /// What it points to is null until the I/O collector has been loaded.
  const IoHooks* const* io;
};

inline constexpr const char* collector_hooks_symbol = "rankfit_collector_side_1";
inline constexpr std::string_view collectors_library = "librankfit-collectors.so";

}  // namespace rankfit::runtime
