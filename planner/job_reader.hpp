#pragma once

#include "planner/identity/job_inputs.hpp"
#include "planner/plan.hpp"
#include "planner/store/store.hpp"

namespace rankfit {

/// The arguments of `run` and `trial` that bear on the placement.
struct RunOptions {
  RunOptions();

  /// The input, the command's own arguments, and then the rest of these.
  std::vector<Argument> around(std::vector<Argument> own);

  /// Once they are parsed.
  void settle();

  InputOptions input;
  std::string heuristic = "auto";
  SearchOptions search;
  JobOptions job;
  MachineOptions machine;
  DeviceChoice devices;
  bool verifies = false;
  bool forces = false;
  bool is_verbose = false;
  std::optional<std::string> trial_file;
  Command launch;
};

/// Why a job cannot be given a placement, where nothing is wrong with a file.
struct Declined : std::runtime_error {
  explicit Declined(const std::string& reason);
};

/// Reads a job that is about to start, and today's hosts.
class LaunchReader {
 public:
  explicit LaunchReader(const RunOptions& options);

  /// That of the job's profiles, unless the user has named one, or a matrix or a grid.
  std::optional<Store> store() const;

  const Job& job() const { return job_; }

  /// Throws the reason if their number cannot be told before the launch.
  void count_ranks();

  /// The job as a store knows it. `standard_input` is a descriptor.
  JobInputs inputs(int standard_input) const;

  /// For that profile, or else the user's input. Throws the reason if the job cannot be placed.
  MapTask task(const std::optional<std::string>& stored);

 private:
  MachineParts parts(const Profile& profile) const;
  std::uint32_t rank_count(const MachineParts& parts) const;
  void require_launcher() const;
  Profile read_profile_from(const InputOptions& input);

  const RunOptions& options_;
  Job job_;
  LaunchOptions launch_options_;
  std::optional<MachineParts> parts_;  // if it took them to count the ranks
};

/// With the rules of the job's launcher. The time limit counts from now.
MapRequest request_for(const MapTask& task, const RunOptions& options);

}  // namespace rankfit
