#include "launch/profiling/preload.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cstdlib>
#include <filesystem>
#include <map>

#include "core/process/environment.hpp"
#include "emitters/launchers/hydra.hpp"
#include "emitters/launchers/openmpi.hpp"
#include "emitters/launchers/slurm.hpp"
#include "launch/profiling/runtimes.hpp"
#include "launch/starting_job.hpp"

namespace rankfit {
namespace {

namespace fs = std::filesystem;

/// LD_PRELOAD cannot hold a path with a blank in it, but the library search path can.
void add_preload(const std::vector<std::string>& paths, std::vector<Variable>& variables) {
  const std::string folder = fs::path(paths.front()).parent_path();
  if (folder.find_first_of(":;") != std::string::npos) {
    throw InputError({folder}, "a library cannot be preloaded from a path with ':' or ';'",
                     "move rankfit elsewhere");
  }
  const bool is_searched = folder.find(' ') != std::string::npos;
  std::vector<std::string> names;
  names.reserve(paths.size());
  for (const fs::path path : paths) names.push_back(is_searched ? path.filename() : path);
  if (is_searched) variables.push_back({"LD_LIBRARY_PATH", folder, true});
  variables.push_back({"LD_PRELOAD", fmt::format("{}", fmt::join(names, ":")), true});
}

/// Version 4 refuses our -x beside such a list, so it is asked itself. Version 5 takes both, and its
/// ompi_info takes half a second.
EnvironmentList configured_environment_list(const Command& command, const std::string& mpirun,
                                            const MpiLibrary& library) {
  const bool asks = library.version < 5U;
  const std::string info = fs::path(find_program(mpirun).value_or(mpirun)).replace_filename("ompi_info");
  // Loading the components would take most of its time.
  const std::string report =
      asks ? cached_output_of({"env", "OMPI_MCA_mca_base_component_path=/dev/null", info, "--parsable",
                               "--param", "mca", "base", "--level", "9"})
           : "";
  const auto in_files =
      asks ? std::map<std::string, std::string>() : starting_job(command, "").site_parameters;
  const auto value_of = [&](const std::string& parameter, const std::string& usual) {
    if (const char* value = std::getenv(("OMPI_MCA_" + parameter).c_str())) return std::string(value);
    const std::string key = parameter + ":value:";
    const std::size_t at = report.find(key);
    if (at == std::string::npos) return in_files.contains(parameter) ? in_files.at(parameter) : usual;
    const std::string value = report.substr(at + key.size(), report.find('\n', at) - at - key.size());
    return value.starts_with('"') ? value.substr(1, value.size() - 2) : value;
  };
  return {value_of("mca_base_env_list", ""), value_of("mca_base_env_list_delimiter", ";")};
}

}  // namespace

Launch with_runtime(const Command& command, const Command& programs, std::vector<std::string> libraries,
                    std::vector<Variable> variables) {
  const auto mpirun = find_launcher(command, mpirun_names);
  const std::optional<MpiLibrary> library = mpirun ? library_of_launcher(command[*mpirun]) : std::nullopt;
  const std::optional<MpiLibrary> linked = library_of_program(programs);
  if (library && linked && library->family == "mpich" && linked->family == "openmpi") {
    throw InputError({command[*mpirun]},
                     "this launcher is MPICH's, and the program links Open MPI, so each rank would run alone",
                     "use Open MPI's mpirun");
  }
  std::ranges::copy(runtimes_for(linked ? linked : library), std::back_inserter(libraries));
  add_preload(libraries, variables);
  if (library && library->family == "mpich") return {hydra_passing(command, *mpirun, variables), {}};
  if (library && library->family == "openmpi") {
    return {mpirun_passing(command, *mpirun, variables,
                           configured_environment_list(command, command[*mpirun], *library)),
            {}};
  }
  const auto srun = find_launcher(command, "srun");
  return {srun ? srun_passing(command, *srun, variables) : command, variables};
}

}  // namespace rankfit
