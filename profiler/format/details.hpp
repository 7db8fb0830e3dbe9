#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <variant>
#include <vector>

#include "core/containers/prefix_tree.hpp"
#include "core/io/line_reader.hpp"
#include "profiler/format/schema.hpp"
#include "profiler/format/symbols/code_paths.hpp"

// What a profile holds beyond a `Profile`, as typed values. Times are seconds unless a name says otherwise.
// The decoder sets each `node` to the rank's own number of a path, which `CodePaths::add_paths` translates.
namespace rankfit {

struct CallCount {
  std::uint64_t calls = 0;
  double seconds = 0;
};

/// One rank's MPI calls in a phase that counts by default.
struct RankCalls {
  std::uint32_t rank;
  std::vector<std::pair<std::string_view, CallCount>> by_function;  // valid during the visit
};

/// One rank's messages in a phase.
struct RankMessageSizes {
  struct SizeClass {
    std::uint64_t least_bytes;
    std::uint64_t messages;
  };

  std::string phase;
  std::vector<SizeClass> classes{};
};

/// What a rank has used over the whole run. Older profiles lack some of it.
struct RankUsage {
  std::uint32_t rank;
  std::optional<double> user_seconds{};
  std::optional<double> system_seconds{};
  std::optional<double> peak_memory_bytes{};
  std::optional<double> minor_faults{};
  std::optional<double> major_faults{};
  std::optional<double> voluntary_switches{};
  std::optional<double> involuntary_switches{};
};

struct CounterReading {
  std::string name;
  std::optional<std::string> fault{};  // why there is no value
  std::optional<double> value{};
};

/// Those of the hardware.
struct RankCounters {
  std::uint32_t rank;
  std::vector<CounterReading> readings;
};

struct RankMemory {
  std::uint32_t rank;
  std::map<std::uint32_t, double> bytes_by_numa_node;
};

struct Sample {
  std::uint32_t rank;
  std::uint32_t thread;
  PrefixTree::Node node;
  std::uint64_t count;
  double weight;     // seconds, or events
  double share = 0;  // of the run, once that is known
};

struct RankSamples {
  struct UnavailableEvent {
    std::string name;
    std::string cause;
  };

  std::uint64_t dropped = 0;
  std::uint64_t unsampled_threads = 0;
  std::string event;                                  // empty for time
  std::optional<UnavailableEvent> unavailable_event;  // for which time stands in
  std::vector<Sample> samples;
};

struct LockUse {
  std::uint32_t rank;
  std::uint32_t thread;
  PrefixTree::Node node;
  std::string kind;
  std::uint64_t address;  // 0 for all the locks that the collector had no room for
  std::uint64_t acquisitions;
  std::uint64_t contended;
  double wait;
  double hold;
  double blamed;  // that others waited for it
};

struct RankLocks {
  std::uint64_t dropped = 0;
  std::vector<LockUse> uses;
};

/// The totals of one construct in one rank.
struct RegionTotals {
  std::uint32_t rank;
  std::string interface;  // "openmp" or "openacc"
  std::string kind;
  PrefixTree::Node node;
  PrefixTree::Node parent;  // of a wait in OpenMP: that of its parallel region
  std::uint64_t count;
  double seconds;
  double thread_seconds;
  double wait;
  double imbalance;
  std::uint64_t bytes;
};

/// Those of OpenMP, or of OpenACC.
struct RankRegions {
  schema::Collector collector;
  std::optional<schema::ToolState> state;  // nothing if only another version knows it
  std::uint64_t dropped;
  std::vector<RegionTotals> totals{};
};

/// All of one kind and name that one call path of a rank has started. For idle time, the path is of samples.
struct GpuTotals {
  std::uint32_t rank;
  schema::GpuWork work;
  std::string name;  // of the kernel or of CUDA's function
  PrefixTree::Node node;
  std::uint64_t count;
  double seconds;
  std::uint64_t bytes;
};

struct RankCuda {
  std::optional<schema::ToolState> state;
  std::string fault;
  double busy_seconds;        // for which any of the rank's work ran on a GPU
  double unreported_seconds;  // at the end of a rank that was cut off
  std::uint64_t dropped;
  std::vector<GpuTotals> totals{};
};

/// A rank's calls of one kind.
struct IoCount {
  std::uint32_t rank;
  schema::IoInterface interface;
  schema::IoOperation operation;
  std::uint64_t calls;
  std::uint64_t bytes;
  double seconds;
};

/// Those of a rank's main thread, in a phase that counts by default.
struct RankIo {
  std::vector<IoCount> counts;
};

/// Those from one call path to one file.
struct IoUse {
  IoCount count;
  PrefixTree::Node node;
  std::uint32_t file;  // a position in a list of names
};

struct RankIoUses {
  std::uint64_t dropped;
  std::vector<std::string> files{};
  std::vector<IoUse> uses{};
};

/// What the collectors found out about one rank's code. A collector that was not loaded has no entry.
struct RankCode {
  std::uint32_t rank;
  RankPaths paths;
  bool has_unwinder = true;
  std::string unknown_python{};  // the version of an interpreter whose frames could not be read
  std::uint64_t dropped_threads = 0;
  std::vector<double> thread_cpu_seconds{};
  std::optional<RankSamples> samples{};
  std::optional<RankLocks> locks{};
  std::vector<RankRegions> regions{};
  std::optional<RankCuda> cuda{};
  std::optional<RankIoUses> io{};
};

/// Whom a call waits for.
struct Peers {
  std::vector<std::uint32_t> in_world;
  std::vector<std::uint32_t> in_communicator;  // whose ranks in the world are not known
  bool takes_any = false;

  auto operator<=>(const Peers&) const = default;
};

/// One thread at one moment. A thread's snapshots follow each other.
struct ThreadStack {
  std::uint32_t rank;
  std::uint32_t thread;
  PrefixTree::Node node;
  bool is_blocked;  // in the kernel
  Peers peers{};
};

/// One snapshot of a rank.
struct RankStacks {
  RankPaths paths;
  std::vector<ThreadStack> threads{};
};

struct Hang {
  double timeout;
  bool was_aborted;
};

/// A call that all ranks share. Times are nanoseconds since the rank's origin.
struct SyncPoint {
  std::int64_t begin;
  std::int64_t end;
};

struct RankClock {
  std::uint32_t rank;
  std::int64_t origin_ns;                            // by its host's clock
  std::map<std::uint64_t, SyncPoint> sync_points{};  // by their number
};

/// Times are nanoseconds since the rank's origin.
struct TraceEvent {
  std::int64_t begin;
  std::int64_t end;
  PrefixTree::Node node;
  std::uint64_t count;
};

/// A stretch of one thread's MPI calls, or of the work in one stream of a GPU. The `node` of an event is a
/// position in `functions`.
struct TracedCalls {
  std::uint32_t rank;
  std::uint32_t thread;  // or the stream
  std::optional<std::uint32_t> gpu{};
  std::vector<std::string> functions{};
  std::vector<TraceEvent> events{};
};

/// A stretch of one thread's samples. Their paths are those of the rank's `RankCode`, which may come later,
/// so the numbers are unchecked.
struct TracedSamples {
  std::uint32_t rank;
  std::uint32_t thread;
  std::vector<TraceEvent> events{};
};

/// A rank was traced. This and `DroppedTraceEvents` are visited even if traces are not wanted.
struct TraceCollected {};

struct DroppedTraceEvents {
  std::uint64_t count;
};

using ProfileDetail = std::variant<RankCalls, RankMessageSizes, RankUsage, RankCounters, RankMemory, RankIo,
                                   RankCode, ModuleSymbols, RankStacks, Hang, TraceCollected,
                                   DroppedTraceEvents, RankClock, TracedCalls, TracedSamples>;

/// Takes the details in the order of the file.
struct DetailVisitor {
  std::function<void(ProfileDetail&&)> visit;
  bool wants_traces = false;  // RankClock, TracedCalls and TracedSamples
};

/// From records without a header, such as the answers of a running job's ranks.
void read_details(LineReader& lines, std::uint32_t ranks, const DetailVisitor& visitor);

/// Adds the call paths in a rank's part, or in the records of a hang. Returns whether there were any.
bool read_code_paths(LineReader& lines, CodePaths& paths);

/// The hardware counters in a rank's part.
std::vector<CounterReading> read_counters(LineReader& lines);

}  // namespace rankfit
