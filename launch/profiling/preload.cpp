#include "launch/profiling/preload.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cstdlib>
#include <filesystem>

#include "emitters/launcher_queries.hpp"
#include "launch/profiling/runtimes.hpp"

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

}  // namespace

Launch with_runtime(const Command& command, const Command& programs, std::vector<std::string> libraries,
                    std::vector<Variable> variables) {
  const StartingJob job(command);
  const std::optional<MpiLibrary> linked = library_of_program(programs);
  if (linked && job.mpirun.abi == MpiLibrary::Abi::mpich && linked->abi == MpiLibrary::Abi::open_mpi) {
    throw InputError({launcher_word(job)},
                     "this launcher is MPICH's, and the program links Open MPI, so each rank would run alone",
                     "use Open MPI's mpirun");
  }
  std::ranges::transform(runtimes_for(linked.value_or(job.mpirun)), std::back_inserter(libraries),
                         &Runtime::path);
  add_preload(libraries, variables);
  return pass_to_ranks(job, variables);
}

}  // namespace rankfit
