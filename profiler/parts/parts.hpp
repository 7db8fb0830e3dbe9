#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

/// While a job runs, each rank keeps its records in a file of its own, a part. The parts become one profile.
namespace rankfit::parts {

inline constexpr const char* output_variable = "RANKFIT_OUTPUT";
/// Set by a caller that joins the parts itself: their folder.
inline constexpr const char* folder_variable = "RANKFIT_PARTS";

/// Set by 'rankfit run', which wants to know the files that the ranks open.
inline constexpr const char* watch_variable = "RANKFIT_WATCH";
/// Its value for a job that is new.
inline constexpr const char* first_watch = "first";

/// The path of rankfit, for a launcher that is hidden in a script.
inline constexpr const char* forward_variable = "RANKFIT_FORWARD";
inline constexpr const char* skip_variable = "RANKFIT_SKIP";
inline constexpr const char* interval_variable = "RANKFIT_SNAPSHOT_INTERVAL";
inline constexpr const char* counters_variable = "RANKFIT_COUNTERS";
inline constexpr const char* pcontrol_variable = "RANKFIT_PCONTROL_NAMES";
inline constexpr const char* hang_variable = "RANKFIT_HANG_TIMEOUT";
inline constexpr const char* rate_variable = "RANKFIT_SAMPLE_RATE";
inline constexpr const char* event_variable = "RANKFIT_SAMPLE_EVENT";
inline constexpr const char* trace_variable = "RANKFIT_TRACE_EVENTS";

/// NCCL and RCCL load the library that this names.
inline constexpr const char* nccl_plugin_variable = "NCCL_PROFILER_PLUGIN";
/// CUDA does the same.
inline constexpr const char* cuda_injection_variable = "CUDA_INJECTION64_PATH";

inline constexpr std::uint32_t highest_rate = 10'000;
inline constexpr std::uint32_t most_trace_events = 100'000'000;

inline constexpr std::string_view folder_suffix = ".parts";
inline constexpr std::string_view rank_suffix = "part";
inline constexpr std::string_view node_suffix = "node";

/// The world of a process without MPI starts with this.
inline constexpr std::string_view non_mpi_prefix = "solo-";

// After a part's name, these name an empty file that shows how the rank has stalled, or that it has ended.
inline constexpr std::string_view waiting_suffix = ".waiting";  // in MPI
inline constexpr std::string_view busy_suffix = ".busy";
inline constexpr std::string_view idle_suffix = ".idle";
inline constexpr std::string_view done_suffix = ".done";

/// PAPI has no name for cache misses that every processor offers.
inline constexpr const char* usual_counters = "PAPI_TOT_CYC,PAPI_TOT_INS,perf::CACHE-MISSES";

/// The probe's answer about those, if it was asked ahead on a node of that kind.
inline std::string counters_path(const std::string& folder, std::uint32_t node_kind) {
  return folder + "/counters-" + std::to_string(node_kind);
}

/// Ranks look in this file for "NUMBER SNAPSHOTS", and answer each new request with their stacks.
inline std::string request_path(const std::string& folder) { return folder + "/request"; }
inline std::string answer_suffix(std::uint64_t number) { return ".stacks-" + std::to_string(number); }
inline constexpr unsigned most_snapshots = 100;

/// On this request a rank sends itself SIGTERM. It reaches the ranks that a script has started.
inline constexpr std::string_view end_request = "end";

/// The records of a hang, under the name of its world's first part.
inline constexpr std::string_view hang_suffix = ".hang";

/// A whole job looks for a request at most a thousand times a second.
inline double seconds_between_polls(std::uint32_t ranks) { return ranks < 500 ? 0.5 : ranks / 1000.0; }

inline constexpr std::string_view main_phase = "main";
inline constexpr std::string_view startup_phase = "startup";  // before the time to skip has passed
inline constexpr std::string_view off_phase = "off";          // after MPI_Pcontrol(0)

/// The outermost frame of a stack that could not be followed to its end.
inline constexpr const char* incomplete_frame = "(incomplete)";
/// The name of a frame of Python is its function, file and line, with this between them.
inline constexpr char source_frame_separator = '\t';

/// The parts of one MPI_COMM_WORLD.
struct World {
  bool is_complete() const { return ranks > 0 && finished == ranks; }
  bool is_non_mpi() const { return name.starts_with(non_mpi_prefix); }

  std::string name;
  std::uint32_t ranks = 0;
  std::map<std::uint32_t, std::string> paths;  // by rank
  std::vector<std::string> node_paths;
  std::uint32_t finished = 0;  // ranks that reached MPI_Finalize
  std::uint32_t killed = 0;    // ranks whose last record is a snapshot
  double rank_seconds = 0;
};

/// `world` has only letters, digits and hyphens. `number` is that of a rank, or of a kind of node.
std::string file_name(std::string_view world, std::uint32_t ranks, std::uint32_t number,
                      std::string_view suffix);

/// A file in a job's folder.
struct PartName {
  std::string file;
  std::string world;
  std::uint32_t ranks = 0;
  std::uint32_t number = 0;
  std::string suffix;
};

/// The parts, and the files that are named after one.
std::vector<PartName> list_parts(const std::string& folder);

/// The one that used the most time comes first, but processes without MPI come last.
std::vector<World> find_worlds(const std::string& folder);

/// What the joiner knows and the ranks do not.
struct Context {
  std::vector<std::string> launch{};
  std::vector<std::string> unrecorded{};
  std::string records{};  // whole lines
  bool was_mapped = false;
};

void write_profile(const World& world, const Context& context,
                   const std::function<void(std::string_view)>& write);

/// The output itself, unless a partial profile would replace an earlier one there.
std::string destination(const std::string& output, const World& world);

/// Removes the parts of a world, or of all if its name is empty.
void remove_files(const std::string& folder, std::string_view world);

/// The same, and then the folder if that empties it.
void remove_parts(const std::string& folder, std::string_view world = {});

/// A time from 0 up to some months, written as a decimal number.
std::optional<double> parse_seconds(std::string_view text);

/// The text as a JSON string. Bytes that are not UTF-8 become U+FFFD.
std::string json_string(std::string_view text);

}  // namespace rankfit::parts
