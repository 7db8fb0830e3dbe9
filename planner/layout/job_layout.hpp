#pragma once

#include <string>
#include <vector>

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
  by_run,           ///< 'rankfit run' starts the job's own launch line.
};

/// A job on a machine whose slots are cut for it, ready to be planned.
struct JobLayout {
  Profile profile;
  Job job;
  LaunchOptions launch_options;
  const Format& format;  // of the placement
  Machine machine;
  Baseline baseline;
  Delivery delivery;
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

}  // namespace rankfit
