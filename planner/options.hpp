#pragma once

#include <chrono>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "core/grid_traffic.hpp"
#include "core/matrix/entries.hpp"
#include "emitters/formats.hpp"
#include "mapper/mapper.hpp"
#include "profiler/format/profile.hpp"
#include "topology/machine_description.hpp"

namespace rankfit {

// What the user has asked of the planner.

/// Who talks to whom: a file, or a grid in its place.
struct InputOptions {
  bool is_given() const { return file || grid; }
  /// What messages call it.
  std::string name() const;
  Profile read() const;

  std::optional<std::string> file{};
  std::optional<std::vector<GridAxis>> grid{};
  MatrixOptions matrix{};
  Selection selection{};
};

/// Where a job will run. Each part replaces what the machine file says; the rest is found out.
struct MachineOptions {
  bool describes_anything() const {
    return machine_file || partition || hierarchy || distances || distance_matrix || node || network ||
           hosts || !speeds.empty() || gpu_topology;
  }

  std::optional<std::string> machine_file{};  // by default the site's
  std::optional<std::string> partition{};
  std::optional<LevelNumbers> hierarchy{};
  std::optional<LevelNumbers> distances{};
  std::optional<Given<std::string>> distance_matrix{};  // its file
  std::optional<Given<Node>> node{};
  std::optional<Network> network{};
  std::optional<Given<std::vector<Host>>> hosts{};
  Speeds speeds{};
  std::optional<GpuTopology> gpu_topology{};

  bool uses_site = true;
  bool may_reach_hosts = true;  // to ask them for their shape, through the job's own launcher
};

struct SearchOptions {
  Chain chain = parse_chain("auto", {});
  std::uint64_t seed = 1;
  Effort effort = Effort::standard;
  std::optional<double> time_limit{};  // seconds
  /// When the time limit starts, if not with the search.
  std::optional<std::chrono::steady_clock::time_point> start{};
  int threads = 1;
  std::optional<Objective> objective{};  // by default the machine's
  bool may_pack = false;
  std::optional<std::vector<std::uint32_t>> pinned{};  // by default rank 0 under 'run', and else none
};

struct PlanOptions {
  /// Whether something is asked for that the launcher's own slots cannot give.
  bool chooses_cores() const {
    return binds || cores_per_rank || devices.any() || search.may_pack || machine.distance_matrix;
  }

  MachineOptions machine{};
  const Format* baseline_format = nullptr;  // of the launcher whose default is the baseline, if not the job's
  std::optional<std::uint32_t> cores_per_rank{};  // by default as the launch line or the profile has them
  SearchOptions search{};
  DeviceChoice devices{};
  bool binds = false;  // rankfit is to choose the cores too
};

/// How the ranks of a job that rankfit starts come to trade their slots.
enum class Mechanism {
  renumbering,  ///< The job starts as typed, and its processes take other ranks inside MPI_Init.
  launcher,     ///< The launcher is given another order.
};

/// For a job that is about to start.
struct RunOptions {
  Command launch;
  InputOptions input{};  // a profile or a matrix; or the folder of a store, by default the user's
  PlanOptions plan{};
  std::optional<std::string> fault{};  // why those could not be read; the job then runs as typed
  std::optional<Mechanism> via{};      // if the user has chosen
  bool wants_files = false;            // that start the job without rankfit
  bool verifies = false;
  bool mends_binding = true;  // if a recorded run proves it broken
  bool forces = false;        // a placement even without a gain, and over the line's own choices
  bool follows_trial = true;
  std::optional<std::string> trial_file{};  // by default the one beside the input
  /// What the user has asked for that a job as typed goes without, in the user's own words.
  std::vector<std::string> lost_if_declined{};
};

}  // namespace rankfit
