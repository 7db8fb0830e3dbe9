#pragma once

#include <span>

#include "emitters/launch_line.hpp"

namespace rankfit {

/// The names under which Open MPI's launcher is installed; other MPI libraries use some of them too.
inline constexpr std::string_view mpirun_names = "mpirun mpiexec orterun prterun";

OptionSyntax mpirun_option;

/// The name of the MCA parameter that the option sets, if any.
std::string_view parameter_of(const Option& option);

/// mca_base_env_list, as Open MPI's environment and settings files have it.
struct EnvironmentList {
  std::string items;
  std::string delimiter = ";";
};

/// Makes mpirun give these variables to the ranks of all its programs, and to nothing else.
Command mpirun_passing(const Command& command, std::size_t launcher, std::span<const Variable> variables,
                       const EnvironmentList& configured);

}  // namespace rankfit
