#pragma once

#include <map>
#include <optional>
#include <string>

#include "emitters/launch_line.hpp"

namespace rankfit {

/// Who made an MPI library or an mpirun.
struct Vendor {
  enum Name { unknown, open_mpi, mpich, intel, cray };

  /// From MPI_Get_library_version, or from what a launcher prints for --version.
  explicit Vendor(const std::string& version_text);

  Name name = unknown;
  std::uint32_t version = 0;  // the major one
};

/// What is known of how a job is started. A bare matrix gives only the number of ranks.
struct Job {
  std::uint32_t ranks = 0;
  Command launch;                                        // the whole launch line
  Command program;                                       // rank 0's own command
  std::string mpi_library;                               // as MPI_Get_library_version names it
  std::string mpirun_version{};                          // by default the library's own
  std::map<std::string, std::string> site_parameters{};  // that Open MPI's files set
  bool starts_now = false;  // the line is about to be run, and is not just a profile's

  Vendor library() const { return Vendor(mpi_library); }
  Vendor mpirun() const { return Vendor(mpirun_version.empty() ? mpi_library : mpirun_version); }
};

/// How a launcher gives a host's ranks their slots.
enum class Binding {
  by_core,           ///< In order.
  by_memory_domain,  ///< One to each in turn.
  by_package,
  spread,  ///< In order, with the spare cores between them.
};

/// What a launch line, and the variables that its launcher reads, say about placement.
struct LaunchOptions {
  std::optional<std::uint32_t> ranks;
  std::string host_list;
  std::string host_file;
  std::optional<std::uint32_t> slots_of_bare_host;  // for a host that the list gives no count
  std::optional<std::uint32_t> hosts_wanted;
  std::optional<std::uint32_t> ranks_per_host;
  std::optional<std::uint32_t> ranks_per_package;
  std::optional<std::uint32_t> ranks_per_memory_domain;
  bool is_cyclic = false;
  std::optional<Binding> binding;

  std::optional<std::uint32_t> cores_per_rank;
  std::optional<std::uint32_t> cpus_per_rank;  // hardware threads
  std::uint32_t threads = 0;                   // that a rank may run, if there is room
  bool one_thread_per_core = false;
  std::string folder;      // in which the ranks start
  std::string input_file;  // that the launcher gives them as their standard input

  Command mapping_options;  // that move ranks away from the launcher's default
  std::string conflict;     // a choice of the user's that a placement would override
  std::string obstacle;     // why no placement can be given to this line

  bool names_hosts() const { return !host_list.empty() || !host_file.empty(); }

  /// Each keeps the first that it is told of.
  void note_conflict(const Option& option);
  void note_conflict(const std::string& choice);
  void note_obstacle(const std::string& reason);
  void note_mapping(const Option& option);

  /// Whether the host file can be read without taking it from the launcher, as a pipe cannot.
  bool can_read_host_file();

  /// The number in the text. Anything else is an obstacle.
  std::optional<std::uint32_t> count_in(std::string_view text);

  /// Adds up what these options of each program say.
  void count_ranks(const LaunchLine& line, std::string_view names);
};

}  // namespace rankfit
