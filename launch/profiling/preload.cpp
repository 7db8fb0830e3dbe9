#include "launch/profiling/preload.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cstdlib>
#include <filesystem>

#include "core/process/environment.hpp"
#include "emitters/formats.hpp"
#include "emitters/launcher_queries.hpp"
#include "launch/profiling/runtimes.hpp"
#include "planner/run/doubts.hpp"
#include "profiler/parts/parts.hpp"
#include "profiler/renumber/protocol.hpp"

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

bool is_on_line(const std::string& name, const Command& line) {
  return std::ranges::any_of(line,
                             [&](const std::string& word) { return word.find(name) != std::string::npos; });
}

}  // namespace

Launch with_preload(const Launch& launch, const Command& programs, Preload preload) {
  const StartingJob job(launch.command);
  const std::optional<MpiLibrary> linked = library_of_program(programs);
  if (linked && job.mpirun.abi == MpiLibrary::Abi::mpich && linked->abi == MpiLibrary::Abi::open_mpi) {
    throw InputError({launcher_word(job)},
                     "this launcher is MPICH's, and the program links Open MPI, so each rank would run alone",
                     "use Open MPI's mpirun");
  }
  // The profiler comes first, and so sees the program's ranks.
  std::vector<std::string> libraries = std::move(preload.collectors);
  const std::vector<Runtime> runtimes = linked ? runtimes_for(*linked) : runtimes_for_launcher(job.mpirun);
  if (preload.has_profiler) std::ranges::transform(runtimes, std::back_inserter(libraries), &Runtime::path);
  // What the sampler does around a read or a write is part of that call's time.
  std::stable_partition(libraries.begin(), libraries.end(),
                        [](const fs::path& path) { return path.filename() != "librankfit-samples.so"; });
  if (preload.has_renumbering)
    std::ranges::transform(runtimes, std::back_inserter(libraries), renumbering_library);
  add_preload(libraries, preload.variables);
  std::ranges::copy_if(preload.tools, std::back_inserter(preload.variables), [&](const Variable& tool) {
    return environment(tool.name).empty() && !is_on_line(tool.name, launch.command);
  });
  if (own_format(job) == nullptr) preload.variables.push_back({parts::forward_variable, own_path()});
  Launch preloaded = pass_to_ranks(job, preload.variables);
  preloaded.environment.insert(preloaded.environment.begin(), launch.environment.begin(),
                               launch.environment.end());
  return preloaded;
}

Command forwarding_preload(const Command& command, const std::string& libraries) {
  const StartingJob job(command);
  if (job.program.empty()) return command;
  if (const std::string folder(environment(renumber::folder_variable)); !folder.empty()) {
    const std::optional<Doubt> doubt = doubt_about_streams(launch_options_of(job));
    renumber::put_file(folder, renumber::doubt_file, doubt ? doubt->reason : "");
  }
  std::vector<Variable> variables{{"LD_PRELOAD", libraries, true}};
  for (const std::string& name : LaunchLine().variables_from("RANKFIT_"))
    variables.push_back({name, std::string(environment(name))});
  for (const char* name : {parts::nccl_plugin_variable, parts::cuda_injection_variable}) {
    if (const std::string value(environment(name));
        fs::path(value).parent_path() == runtime_folder() && !is_on_line(name, command))
      variables.push_back({name, value});
  }
  return pass_to_ranks(job, variables).command;
}

}  // namespace rankfit
