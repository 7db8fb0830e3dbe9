#pragma once

#include <span>
#include <string>

#include "planner/discovery/processes.hpp"
#include "planner/options.hpp"

namespace rankfit {

// The machine of a job: what the user says of it, then the site's file, then what can be found out.

/// For a job that will run some other time. Without a profile, it is the machine that any job would get.
MachineDescription choose_machine(const PlanOptions& options, const Profile& profile = {});

/// Whether a job with this line would run on this host alone if it started now, though a machine file names
/// other hosts.
bool would_ignore_file_hosts(const MachineOptions& options, const LaunchOptions& line);

/// Whether the hosts that the user has named to rankfit take the place of the line's own.
bool sends_job_elsewhere(const MachineOptions& options, const LaunchOptions& line);

/// The hosts that these processes are on, with whole nodes. No host is asked. `origin` says how they are
/// known.
MachineDescription machine_of_processes(const PlanOptions& options, const Profile& profile,
                                        std::span<const Process> processes, std::string origin);

/// For this job, now. Its launch line and the present allocation decide the hosts.
MachineDescription choose_machine(const PlanOptions& options, const Profile& profile, const StartingJob& job);

}  // namespace rankfit
