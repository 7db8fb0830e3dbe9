#pragma once

#include <string>
#include <vector>

#include "emitters/job.hpp"
#include "emitters/line/launch_line.hpp"
#include "planner/discovery/processes.hpp"
#include "topology/allocation/hosts.hpp"
#include "topology/node/node.hpp"

namespace rankfit {

/// What a host says about itself.
struct HostReport {
  Node node;                                  // the job's share of it
  std::string address;                        // in Slurm's network, with its pattern; or empty
  std::vector<std::uint32_t> claimed_cpus{};  // of that share, to which other busy processes are bound
};

/// Asks each host, in one short step of the present Slurm job. The reports are in the order of the hosts.
std::vector<HostReport> survey_by_srun(const std::vector<Host>& hosts);

/// The same through the launcher on the job's line, with the user's own options for reaching the hosts.
std::vector<HostReport> survey_by_launcher(const std::vector<Host>& hosts, const StartingJob& job);

/// By whichever of those ways suits the hosts, or directly if there is only this one. Throws InputError if
/// none does.
std::vector<HostReport> survey_hosts(const std::vector<Host>& hosts, const StartingJob& job);

/// Starts a launch line with a short program in the place of the job's, and returns its processes by their
/// ranks. `job` tells whose line it is. Throws InputError if not all of them answer.
std::vector<Process> survey_processes(const Launch& launch, const StartingJob& job);

/// The other end of that.
void print_process(const std::string& rank_variable);

/// The other end of the first two: prints this host's report, under the name that the variable holds.
void print_report(const std::string& name_variable);

}  // namespace rankfit
