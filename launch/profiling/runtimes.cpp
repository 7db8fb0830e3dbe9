#include "launch/profiling/runtimes.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <filesystem>
#include <regex>
#include <tuple>

#include "core/process/environment.hpp"
#include "core/process/linked_libraries.hpp"
#include "core/text.hpp"

namespace rankfit {
namespace {

namespace fs = std::filesystem;

fs::path library_path(std::string_view name) {
  return runtime_folder() / fmt::format("librankfit-{}.so", name);
}

MpiLibrary::Abi abi_named(std::string_view family) {
  using Abi = MpiLibrary::Abi;
  return family == "abi" ? Abi::standard : family == "mpich" ? Abi::mpich : Abi::open_mpi;
}

}  // namespace

fs::path runtime_folder() { return install_prefix() / RANKFIT_RUNTIME_DIR; }

std::vector<Runtime> installed_runtimes() {
  std::vector<Runtime> runtimes;
  const std::regex pattern("librankfit-((openmpi|mpich|abi)([0-9]{1,4}))\\.so");
  std::error_code ignored;
  for (const fs::path& path : fs::directory_iterator(runtime_folder(), ignored)) {
    const std::string name = path.filename();
    if (std::smatch match; std::regex_match(name, match, pattern))
      runtimes.push_back(
          {match[1], abi_named(match.str(2)), static_cast<std::uint32_t>(std::stoul(match[3])), path});
  }
  std::ranges::sort(runtimes, {}, [](const Runtime& runtime) {
    return std::tuple(runtime.abi != MpiLibrary::Abi::standard, runtime.abi != MpiLibrary::Abi::mpich,
                      runtime.version);
  });
  return runtimes;
}

std::vector<std::string> runtime_names() {
  std::vector<std::string> names;
  std::ranges::transform(installed_runtimes(), std::back_inserter(names), &Runtime::name);
  return names;
}

std::vector<Runtime> runtimes_for(const MpiLibrary& library) {
  using Abi = MpiLibrary::Abi;
  // The versions of MPICH's kin say nothing of MPICH's own.
  const std::uint32_t version = library.abi == Abi::open_mpi ? library.version : 0;
  std::vector<Runtime> chosen;
  for (Runtime& runtime : installed_runtimes()) {
    if (library.abi != Abi::unknown && library.abi != runtime.abi) continue;
    if (chosen.empty() || chosen.back().abi != runtime.abi) {
      chosen.push_back(std::move(runtime));
    } else if (chosen.back().version != version) {
      chosen.back() = std::move(runtime);
    }
  }
  if (!chosen.empty()) return chosen;
  const std::string which =
      library.abi == Abi::unknown ? "" : " for " + MpiLibrary{.abi = library.abi}.abi_text();
  throw InputError({runtime_folder()}, fmt::format("there is no runtime library{} here", which),
                   fmt::format("build and install rankfit with your MPI's {} on the PATH",
                               library.abi == Abi::standard ? "mpicc_abi" : "mpicc"));
}

std::vector<Runtime> runtimes_for_launcher(const MpiLibrary& launcher) {
  std::vector<Runtime> runtimes = installed_runtimes();
  std::erase_if(runtimes, [](const Runtime& runtime) { return runtime.abi != MpiLibrary::Abi::standard; });
  if (runtimes.empty() || !launcher.may_offer_standard_abi()) return runtimes_for(launcher);
  if (std::ranges::count(installed_runtimes(), launcher.abi, &Runtime::abi) > 0)
    runtimes.push_back(runtimes_for(launcher).front());
  return runtimes;
}

std::string renumbering_library(const Runtime& runtime) {
  const fs::path path = library_path("renumber-" + runtime.name);
  if (!is_elf_file(path)) throw InputError({path}, "this library is missing", "install rankfit again");
  return path;
}

std::optional<MpiLibrary> library_of_program(const Command& command) {
  const std::optional<LinkedMpi> linked = linked_mpi(command);
  if (!linked) return std::nullopt;
  if (linked->library.abi != MpiLibrary::Abi::unknown) return linked->library;
  throw InputError(
      {linked->program},
      fmt::format("its MPI library {} has an ABI that rankfit has no runtime for", quote(linked->file)),
      "link it with Open MPI 3 or later (libmpi.so.40), or with a library of MPICH's ABI (libmpi.so.12) "
      "or of MPI 5's (libmpi_abi.so.1)");
}

bool has_collector(std::string_view name) { return is_elf_file(library_path(name)); }

std::string collector_library(std::string_view name, const Where& where) {
  const fs::path path = library_path(name);
  if (has_collector(name)) return path;
  throw InputError(where, fmt::format("this rankfit was built without {}", path.filename().string()),
                   fmt::format("build it with libunwind{}", name == "openmp"    ? " and LLVM's omp-tools.h"
                                                            : name == "openacc" ? " and acc_prof.h"
                                                                                : ""));
}

}  // namespace rankfit
