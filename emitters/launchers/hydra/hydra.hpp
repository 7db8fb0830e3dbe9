#pragma once

#include <optional>
#include <span>
#include <string>

#include "emitters/launcher.hpp"

namespace rankfit {

// What the launchers of MPICH and Intel MPI have in common.

/// The job's line if its mpiexec is this vendor's.
std::optional<LaunchLine> hydra_line(const Job& job, MpiLibrary::Vendor vendor);

/// That line, or a new one, with the number of ranks and without what chooses hosts and cores.
LaunchLine bare_hydra_line(const Job& job, MpiLibrary::Vendor vendor);

/// The job's line with the counts of these blocks, and without a binding.
LaunchLine hydra_line_for(const Job& job, const RankBlocks& blocks);

LaunchOptions hydra_options(const LaunchLine& line);

/// The value that the ranks get: from -genv or -env, or else the launcher's own.
std::string hydra_variable(const LaunchLine& line, const std::string& name);

/// Gives these variables to all ranks, whatever else Hydra passes on.
Launch pass_through_hydra(LaunchLine line, const Job& job, std::span<const Variable> variables);

/// A line "host:count" for each run of ranks, without bindings.
PlacementWriter write_hydra_hosts;

/// "NAME:COUNT", with any interface and user.
std::string hydra_host_line(const Host& host, std::uint32_t ranks);

}  // namespace rankfit
