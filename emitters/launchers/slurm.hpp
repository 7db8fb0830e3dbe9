#pragma once

#include <span>

#include "emitters/formats.hpp"

namespace rankfit {

/// Lets the step have the planned CPUs, unbound, and puts the wrapper before the program.
Launch srun_wrapped(const LaunchRequest& plan, LaunchLine line, BindTable table,
                    std::vector<Variable> settings);

/// srun passes its environment on, unless --export or SLURM_EXPORT_ENV says otherwise. This makes it pass
/// these variables in any case; they must also be set in its environment.
Command srun_passing(const Command& command, std::size_t launcher, std::span<const Variable> variables);

}  // namespace rankfit
