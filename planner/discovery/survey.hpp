#pragma once

#include <string>
#include <vector>

#include "emitters/job.hpp"
#include "topology/allocation/hosts.hpp"
#include "topology/node/node.hpp"

namespace rankfit {

/// What a host says about itself.
struct HostReport {
  Node node;            // the job's share of it
  std::string address;  // in Slurm's network, with its pattern; or empty
};

/// Asks each host, in one short step of the present Slurm job. The reports are in the order of the hosts.
std::vector<HostReport> survey_by_srun(const std::vector<Host>& hosts);

/// The same through the launcher on the job's line, with the user's own options for reaching the hosts.
std::vector<HostReport> survey_by_launcher(const std::vector<Host>& hosts, const StartingJob& job);

/// The other end: prints this host's report, under the name that the variable holds.
void print_report(const std::string& name_variable);

}  // namespace rankfit
