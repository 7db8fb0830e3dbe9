#pragma once

#include <vector>

#include "topology/hosts.hpp"

namespace rankfit {

bool inside_slurm_job();

/// The hosts of the Slurm job that this process runs in, or else this host alone.
std::vector<Host> present_hosts();

}  // namespace rankfit
