#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <ostream>
#include <span>
#include <string>
#include <string_view>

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
  bool wraps_always = false;  // also where the launcher can bind each rank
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

  /// The job's own line with the placement, or a new one. Throws InputError if it cannot be given.
  Launch (*start)(const LaunchRequest& request);
  /// Throws InputError for a line that a user may choose to try, but that rankfit must not start for them.
  void (*check_start)(const LaunchRequest& request) = nullptr;
  /// What a user should know before starting this job with this launcher; empty if nothing.
  std::string (*caveat)(const Job& job) = nullptr;
  bool reads_file_on_nodes = false;

  /// Makes it give these variables to the ranks. Null if it passes its own environment on.
  Launch (*pass_variables)(LaunchLine line, const Job& job, std::span<const Variable> variables) = nullptr;
  /// Writes a file for `start` that starts one process on each of some hosts of unknown shape. Null if it
  /// cannot.
  PlacementWriter* write_survey = nullptr;
};

}  // namespace rankfit
