#pragma once

#include <vector>

#include "emitters/launcher.hpp"

namespace rankfit {

// What srun's files share with each other, and with Cray's launcher.

extern const OptionTable srun_table;

LaunchOptions recorded_srun_options(const LaunchLine& line);
LaunchOptions starting_srun_options(const LaunchLine& line, const StartingJob& job);

/// Lets the step have the planned CPUs, unbound, and puts the wrapper before the program.
Launch srun_wrapped(const LaunchRequest& request, LaunchLine line, BindTable table,
                    std::vector<Variable> settings);

}  // namespace rankfit
