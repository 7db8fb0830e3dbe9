#pragma once

#include <span>

#include "emitters/launch_line.hpp"

namespace rankfit {

/// Makes the mpiexec of MPICH or Intel MPI give these variables to all ranks, whatever else it passes on.
Command hydra_passing(Command command, std::size_t launcher, std::span<const Variable> variables);

}  // namespace rankfit
