#pragma once

#include <vector>

#include "emitters/launcher.hpp"

namespace rankfit {

// What srun's files share with each other, and with Cray's launcher.

extern const OptionTable srun_table;

LaunchOptions recorded_srun_options(const LaunchLine& line);
LaunchOptions starting_srun_options(const LaunchLine& line, const StartingJob& job);

/// Of the PMI_process_mapping that Slurm makes of a host file with this placement.
std::size_t node_map_length(const Machine& machine, const Placement& placement);
/// Throws InputError if the job's MPI library may not start with it.
void require_short_node_map(const Job& job, const Machine& machine, const Placement& placement);

/// Lets the step have the planned CPUs, unbound, and puts the wrapper before the program.
Launch srun_wrapped(const LaunchRequest& request, LaunchLine line, BindTable table,
                    std::vector<Variable> settings);

}  // namespace rankfit
