#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <ostream>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "emitters/default_placement.hpp"
#include "emitters/files/bind_table.hpp"
#include "emitters/job.hpp"

namespace rankfit {

/// A placement that a job is to be started with.
struct LaunchRequest {
  /// Puts the wrapper before the programs if it has anything to do. The hosts are in the launcher's order,
  /// unless another is given.
  void wrap(LaunchLine& line, BindTable table, std::span<const std::uint32_t> host_order = {}) const;

  const Job& job;
  const LaunchOptions& launch_options;
  const Machine& machine;
  const Placement& placement;
  std::string file;  // where the launcher will find it in its own format
  /// Keeps the table where the ranks can read it, and returns the words that go before their program. Without
  /// this, ranks that the launcher cannot be told to bind get the cores that it would give them.
  std::function<Command(const BindTable&)> wrapper{};
  DeviceChoice devices{};
};

/// Another order of the ranks, on the slots that the job's line gives them as typed.
struct ReorderRequest {
  const StartingJob& job;
  const LaunchOptions& launch_options;
  const Machine& machine;
  const Placement& typed;
  const Placement& placement;
  std::span<const std::vector<std::uint32_t>> cores;  // of each slot, by hwloc's logical numbers
  std::string file;
  std::function<Command(const BindTable&)> wrapper;
};

struct Reordering {
  Launch launch;
  std::string file_text;  // empty if it needs no file
};

/// A launcher's own way to reorder a job, which leaves the line's binding alone.
struct Reorderer {
  /// How the slots as typed become known.
  enum class Slots {
    by_counts,  ///< From the counts on the line and of the batch job, which must leave no doubt.
    estimated,  ///< The same, but a wrong count costs only the gain.
    surveyed,   ///< By the line itself, with a short program in the place of the job's.
    rehearsed,  ///< The same, and the new line is tried with that program too.
  };

  std::string_view name;  // as in "by a rankfile"
  Slots slots;
  /// Throws InputError unless the job is sure to start, with the resources that it would have had.
  Reordering (*reorder)(const ReorderRequest& request);
  bool orders_within_hosts = false;  // or else a host's k-th rank gets its k-th slot
  bool keeps_own_numbers = false;    // in its variables and labels, as renumbering does
};

/// Equal blocks of neighbouring cores for the ranks of each node.
struct RankBlocks {
  std::uint32_t ranks() const { return nodes * ranks_per_node; }

  std::uint32_t nodes = 1;
  std::uint32_t ranks_per_node = 1;
  std::uint32_t width = 1;  // in cores, or else in hardware threads
  bool counts_hardware_threads = false;
  const Node& node;
  bool exceeds_slots = false;  // that the batch job or the host file gives a node
};

using PlacementWriter = void(std::ostream& out, const Machine& machine, const Placement& placement);

/// All that is particular to one launcher. Nothing outside this folder asks which one it has.
struct Launcher {
  std::string_view program;
  std::string_view rank_variable;
  /// Tells a process that this launcher has started it among others.
  std::string_view size_variable{};
  /// With which a user names a step's hosts.
  std::string_view hosts_option{};
  /// What it is for, in a message to a user whose program it cannot start.
  std::string_view serves = "another MPI library";
  bool (*can_start)(const MpiLibrary& library);

  /// Nothing if this launcher is not on the job's line.
  std::optional<LaunchLine> (*own_line)(const Job& job);
  /// What the line alone says.
  LaunchOptions (*recorded_options)(const LaunchLine& line);
  /// The same, with what the launcher would take from its surroundings here and now.
  LaunchOptions (*starting_options)(const LaunchLine& line, const StartingJob& job);
  DefaultPolicy (*policy)(const Job& job);

  /// The job's own line with the placement and its cores, or a new one. Throws InputError if it cannot be
  /// given.
  Launch (*start)(const LaunchRequest& request);
  /// Throws InputError for a line that a user may choose to try, but that rankfit must not start for them.
  void (*check_start)(const LaunchRequest& request) = nullptr;
  Reorderer reorderer;
  /// What a user should know before starting this job with this launcher; empty if nothing.
  std::string (*caveat)(const Job& job) = nullptr;
  bool reads_file_on_nodes = false;

  /// The job's own line with these blocks in the place of its counts and its binding. Null if it cannot.
  Launch (*start_in_blocks)(const Job& job, const RankBlocks& blocks) = nullptr;
  /// The options with which a user gives each rank so many cores of such a node.
  std::string (*options_for_cores)(std::uint32_t cores, const Node& node) = nullptr;
  /// Lets a step that has a count of CPUs for each rank reach the job's other CPUs.
  std::string_view whole_job_option{};

  /// Makes it give these variables to the ranks. Null if it passes its own environment on.
  Launch (*pass_variables)(LaunchLine line, const Job& job, std::span<const Variable> variables) = nullptr;
  /// Writes a file for `start` that starts one process on each of some hosts of unknown shape. Null if it
  /// cannot.
  PlacementWriter* write_survey = nullptr;
};

}  // namespace rankfit
