#pragma once

#include <cstdint>
#include <string_view>

#include "profiler/runtime/recording/part_file.hpp"

// The collectors are libraries of their own, so that they cost nothing unless they are loaded. They and the
// runtime for an MPI library know each other only through these two tables.
namespace rankfit::runtime {

/// The first two may be called by a signal handler.
struct MpiState {
  /// The MPI function that the calling thread is in, or null.
  const char* (*current_call)();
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
};

inline constexpr const char* collector_hooks_symbol = "rankfit_collector_side_1";
inline constexpr std::string_view collectors_library = "librankfit-collectors.so";

}  // namespace rankfit::runtime
