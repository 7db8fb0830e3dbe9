#pragma once

#include <string>
#include <vector>

#include "planner/discovery/processes.hpp"
#include "planner/options.hpp"

namespace rankfit {

/// The placement that the job gets without rankfit.
struct Baseline {
  Placement placement;
  std::string origin;
  std::vector<std::string> notes;
};

/// How a placement is to reach the job, which decides what it can say.
enum class Delivery {
  launcher_file,    ///< If that holds only hosts, the launcher chooses the cores.
  with_bind_table,  ///< That, and 'rankfit bind' for what it cannot hold.
  // In these three, 'rankfit run' starts the job's own launch line.
  by_binding,
  by_renumbering,
  by_reordering,
};

/// A job on a machine whose slots are cut for it, ready to be planned.
struct JobLayout {
  /// Whether the ranks only trade the slots that the launcher gives them.
  bool keeps_slots() const {
    return delivery == Delivery::by_renumbering || delivery == Delivery::by_reordering;
  }
  bool is_for_run() const { return keeps_slots() || delivery == Delivery::by_binding; }

  Profile profile;
  Job job;
  LaunchOptions launch_options;
  const Format& format;  // of the placement
  Machine machine;
  Baseline baseline;
  Delivery delivery;
  /// As typed, if the machine's slots are theirs. Those of one kind may trade their ranks.
  std::vector<ProcessPlace> processes{};
  std::vector<std::uint32_t> kinds{};
  std::vector<std::vector<std::uint32_t>> cores_of_slot{};  // by hwloc's logical numbers
};

RecordedJob recorded_job(const Profile& profile);

/// The format of the launcher whose default is the baseline: the one that the options name, else the chosen
/// one, else the job's own or the usual one.
const Format& baseline_format(const RecordedJob& job, const PlanOptions& options, const Format* chosen);

/// For a profile's own launch line, some other time. Without a format, the placement is for the usual
/// launcher. `input` names the profile in errors.
JobLayout lay_out_recorded(Profile profile, const std::string& input, const PlanOptions& options,
                           const Format* format);

/// For a job that is about to start on these parts. Its launcher must be known, and its ranks counted.
JobLayout lay_out_starting(const StartingJob& job, Profile profile, MachineParts parts,
                           const PlanOptions& options);

/// A job's processes as typed, and how they became known.
struct TypedProcesses {
  std::vector<Process> processes;
  std::string origin;
};

/// Each process is a slot, whether it has CPUs of its own, shares them, or is unbound.
JobLayout lay_out_processes(const Job& job, LaunchOptions line, Profile profile, TypedProcesses typed,
                            const PlanOptions& options, Delivery delivery);

}  // namespace rankfit
