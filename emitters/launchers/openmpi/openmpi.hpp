#pragma once

#include <cstdint>
#include <map>
#include <span>
#include <string>
#include <string_view>

#include "emitters/job.hpp"
#include "emitters/line/launch_options.hpp"

namespace rankfit {

// What the files of Open MPI's launcher share.

extern const OptionTable mpirun_table;

/// The name of the MCA parameter that the option sets, if any.
std::string_view parameter_of(const Option& option);

/// The option that an MCA parameter stands for, if it is about placement.
std::string_view option_for(std::string_view parameter);

/// The variables that set such parameters for this line.
Command placement_variables(const LaunchLine& line);

LaunchOptions recorded_mpirun_options(const LaunchLine& line);
LaunchOptions starting_mpirun_options(const LaunchLine& line, const StartingJob& job);

/// The MCA parameters that the files of this installation and of the user set.
std::map<std::string, std::string> site_parameters_of(const std::string& mpirun, std::uint32_t version);

/// mca_base_env_list, as Open MPI's environment and settings files have it.
struct EnvironmentList {
  std::string items;
  std::string delimiter = ";";
};

EnvironmentList configured_environment_list(const std::string& mpirun, std::uint32_t version);

/// Makes mpirun give these variables to the ranks of all its programs, and to nothing else.
Command mpirun_passing(LaunchLine line, std::span<const Variable> variables,
                       const EnvironmentList& configured);

}  // namespace rankfit
