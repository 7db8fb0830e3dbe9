#pragma once

#include <span>

#include "emitters/job.hpp"

namespace rankfit {

// What the launchers of MPICH and Intel MPI have in common.

/// The job's line if its mpiexec is this vendor's.
std::optional<LaunchLine> hydra_line(const Job& job, Vendor::Name vendor);

LaunchOptions hydra_launch_options(const LaunchLine& line, const Job& job);

/// The value that the ranks get: from -genv or -env, or else the launcher's own.
std::string hydra_variable(const LaunchLine& line, const std::string& name);

/// That line, or a new one, with the number of ranks and without what chooses hosts and cores.
LaunchLine bare_hydra_line(const Job& job, Vendor::Name vendor);

/// Makes the mpiexec of MPICH or Intel MPI give these variables to all ranks, whatever else it passes on.
Command hydra_passing(Command command, std::size_t launcher, std::span<const Variable> variables);

}  // namespace rankfit
