#pragma once

#include "planner/options.hpp"

namespace rankfit {

// The machine of a job: what the user says of it, then the site's file, then what can be found out.

/// For a job that will run some other time. Without a profile, it is the machine that any job would get.
MachineDescription choose_machine(const PlanOptions& options, const Profile& profile = {});

/// Whether a job with this line would run on this host alone if it started now, though a machine file names
/// other hosts.
bool would_ignore_file_hosts(const MachineOptions& options, const LaunchOptions& line);

/// For this job, now. Its launch line and the present allocation decide the hosts.
MachineDescription choose_machine(const PlanOptions& options, const Profile& profile, const StartingJob& job);

}  // namespace rankfit
