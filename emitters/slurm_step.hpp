#pragma once

#include <string>
#include <vector>

#include "core/process/command.hpp"

namespace rankfit {

/// The variable in which Slurm tells each task the name of its node.
inline constexpr const char* slurm_node_variable = "SLURMD_NODENAME";

/// A step of the present Slurm job that runs the program once on each of these nodes, with all the CPUs that
/// the job has there, and beside any other step.
Command step_on_each_node(const std::vector<std::string>& nodes, const Command& program);

/// Whether the present Slurm job has a step that is not the one in which we run. Throws InputError if Slurm
/// does not tell.
bool has_other_steps();

}  // namespace rankfit
