#pragma once

#include <span>

#include "emitters/launch_line.hpp"

namespace rankfit {

/// The names under which Open MPI's launcher is installed; other MPI libraries use some of them too.
inline constexpr std::string_view mpirun_names = "mpirun mpiexec orterun prterun";

/// Makes mpirun give these variables to the ranks of all its programs, and to nothing else.
/// `configured_list` is the value of mca_base_env_list in Open MPI's environment and settings files.
Command mpirun_passing(const Command& command, std::size_t launcher, std::span<const Variable> variables,
                       const std::string& configured_list);

}  // namespace rankfit
