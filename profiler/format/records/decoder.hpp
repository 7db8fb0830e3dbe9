#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "profiler/format/collectives/collectives.hpp"
#include "profiler/format/details.hpp"
#include "profiler/format/events/rank_events.hpp"
#include "profiler/format/nccl/nccl_traffic.hpp"
#include "profiler/format/profile.hpp"
#include "profiler/format/records/record.hpp"
#include "profiler/format/schema.hpp"

/// Turns records into typed values, and checks the fields that it reads. `ranks` is the size of the job.
namespace rankfit::decode {

inline constexpr double seconds_per_ns = 1e-9;

struct Job {
  std::string mpi_library;
  std::vector<std::string> program;
};

struct RankSummary {
  bool is_snapshot;
  RankLoad load;
};

struct Times {
  double wall_seconds = 0;
  double mpi_seconds = 0;
  double mpi_io_seconds = 0;
  double io_seconds = 0;
};

inline void set_times(RankLoad& load, const Times& times) {
  load.wall_seconds = times.wall_seconds;
  load.mpi_seconds = times.mpi_seconds;
  load.mpi_io_seconds = times.mpi_io_seconds;
  load.io_seconds = times.io_seconds;
}

struct Node {
  std::uint64_t kind;
  std::string hwloc_xml;
};

struct PeerTraffic {
  schema::Channel channel;
  std::string phase;
  std::vector<Flow> flows{};
};

struct CollectiveCalls {
  const Operation* operation;
  std::vector<Run> members;
  std::vector<Series> series{};
};

// Items of lists.
double seconds_in(const Record& record, JsonValue value);
std::int64_t timestamp_in(const Record& record, JsonValue value);
std::uint32_t thread_in(const Record& record, JsonValue value);
PrefixTree::Node path_in(const Record& record, JsonValue value, const RankPaths& paths);
/// The runtime writes '%' and two hex digits for each byte that is not plain ASCII.
std::string name_in(const Record& record, JsonValue text);

// Fields that several kinds of record have.
Rank rank(const Record& record, std::uint32_t ranks);
std::string phase(const Record& record);
Times times(const Record& record);
RankPaths paths(const Record& record);

ProfileHeader header(const Record& record);
Job job(const Record& record);
RankSummary rank_summary(const Record& record, std::uint32_t ranks);
PeerTraffic traffic(const Record& record, std::uint32_t ranks);
CollectiveCalls collective(const Record& record, std::uint32_t ranks);
RankEvents events(const Record& record, std::uint32_t ranks, const PhaseSelection& phases);
std::vector<OpenedFile> files(const Record& record);
LocalFile local_file(const Record& record, std::uint32_t ranks);
NcclCounts nccl_counts(const Record& record, std::uint32_t ranks);
RankCuda cuda(const Record& record, const RankCode& code);
RankGpus gpus(const Record& record);
RankIo io(const Record& record, std::uint32_t rank);
RankIoUses io_uses(const Record& record, const RankCode& code);
Unrecorded unrecorded(const Record& record);
std::vector<CounterReading> counter_readings(const Record& record);

/// Nothing if the node could not be described.
std::optional<Node> node(const Record& record);

// These two are only hints to the mapper, so they pass over a malformed entry instead of refusing the
// profile.
std::optional<std::vector<std::uint64_t>> thread_cpu_ns(const Record& affinity);
std::vector<ThreadLoad> threads(const Record& affinity);
std::optional<double> cache_misses(const Record& counters);

/// Gives the visitor the record's details, if its kind has any.
void details(schema::Kind kind, const Record& record, std::uint32_t ranks, const DetailVisitor& visitor);

}  // namespace rankfit::decode
