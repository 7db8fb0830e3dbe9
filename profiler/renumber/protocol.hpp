#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

/// What the ranks of a job and its planner say to each other, through files in one folder. Both ends belong
/// to one installation, so none of this is a stored format. docs/renumbering.md tells the whole story.
namespace rankfit::renumber {

inline constexpr const char* folder_variable = "RANKFIT_RENUMBER";
/// The size of the world that is meant. A script may start others too.
inline constexpr const char* ranks_variable = "RANKFIT_RANKS";
/// If set, the file name of the program that is meant.
inline constexpr const char* program_variable = "RANKFIT_RENUMBER_PROGRAM";
/// The seconds that rank 0 waits for the planner.
inline constexpr const char* patience_variable = "RANKFIT_RENUMBER_WAIT";
/// If set, the user answers for what the library cannot show to be safe.
inline constexpr const char* forced_variable = "RANKFIT_RENUMBER_FORCED";
/// If set, a program ends in MPI_Init unless the planner lets it go on.
inline constexpr const char* strict_variable = "RANKFIT_RENUMBER_STRICT";
/// The folder in which each rank says where it ran.
inline constexpr const char* verify_variable = "RANKFIT_VERIFY";
inline constexpr int refused_status = 2;

/// This subfolder has one file, whose name is the state of the agreement. It is renamed once.
inline constexpr const char* decision_folder = "/decision";
inline constexpr std::string_view undecided = "open";
inline constexpr std::string_view refused = "none";
/// The nodes say here how many ranks they have.
inline constexpr const char* presence_folder = "/present";
/// From rank 0: a `Process` on each line, in the launcher's order.
inline constexpr const char* request_file = "processes";
/// From the planner: each process's new rank, in that order; nothing, to leave them as they are; or a word to
/// end the program.
inline constexpr const char* answer_file = "ranks";
inline constexpr std::string_view stop = "stop";
/// From rank 0: one of the words below, and the seconds that the ranks have waited.
inline constexpr const char* outcome_file = "outcome";
inline constexpr std::string_view renumbered = "renumbered";
inline constexpr std::string_view kept = "kept";
inline constexpr std::string_view unanswered = "unanswered";
/// From a launcher that a script has started: what on its line speaks against renumbering, if anything.
inline constexpr const char* doubt_file = "doubt";
/// From any script that has run for the launcher's rank 1 and reads that number: a sentence that says so.
inline constexpr const char* reader_file = "reader";
/// From a world of another size: that size.
inline constexpr const char* other_size_file = "other-size";

inline std::string report_file(std::uint32_t rank) { return "rank-" + std::to_string(rank); }

/// A process of a job: what the launcher has given it, and whether it can take another rank.
struct Process {
  /// This one's place, but for its kind of node.
  static Process here();
  static std::optional<Process> from_line(std::string_view line);
  std::string line() const;

  std::string host{};
  std::string slurm_name{};      // of the host
  std::string switch_address{};  // in Slurm's network, with its pattern
  std::string cpus{};
  std::uint64_t node_kind = 0;      // 0 if another process of the host tells it
  std::uint64_t gpus = 0;           // that it can see; 0 if none are known
  std::uint64_t binds_threads = 0;  // 1 if OpenMP is told to
  std::uint64_t program = 0;        // a hash of its command and folder
  std::uint64_t environment = 0;    // the sum of the hashes of the variables that are not the launcher's
  std::uint64_t wrapper_binds = 0;  // 1 if the script below also chooses CPUs or devices
  std::string wrapper{};            // "PROCESS REASON", of a script before it that reads the launcher's rank
  std::string doubt{};              // why it cannot be shown that renumbering is safe
  std::string obstacle{};           // why it is certainly not
};

/// The variables in which launchers give a process its rank in the job.
inline constexpr std::array rank_variables{
    "SLURM_PROCID", "OMPI_COMM_WORLD_RANK", "PMIX_RANK",           "PMI_RANK",           "PALS_RANKID",
    "ALPS_APP_PE",  "FLUX_TASK_RANK",       "MV2_COMM_WORLD_RANK", "JSM_NAMESPACE_RANK", "MP_CHILD"};

/// The first of those that these bytes name; null if none.
const char* rank_variable_in(std::string_view bytes);

/// Writes a file of a folder whole or not at all.
bool put_file(const std::string& folder, const std::string& name, std::string_view text);
/// These two look at the folder anew, since a shared file system would remember what was missing. Nothing if
/// there is no such file or folder.
std::optional<std::string> get_file(const std::string& folder, const std::string& name);
std::optional<std::vector<std::string>> list_folder(const std::string& folder);

}  // namespace rankfit::renumber
