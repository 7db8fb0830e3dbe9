#include "launch/profiling/runtimes.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <filesystem>
#include <regex>

#include "core/process/environment.hpp"
#include "core/process/linked_libraries.hpp"
#include "core/text.hpp"

namespace rankfit {
namespace {

namespace fs = std::filesystem;

fs::path library_path(std::string_view name) {
  return runtime_folder() / fmt::format("librankfit-{}.so", name);
}

}  // namespace

fs::path runtime_folder() { return install_prefix() / RANKFIT_RUNTIME_DIR; }

std::vector<Runtime> installed_runtimes() {
  std::vector<Runtime> runtimes;
  const std::regex pattern("librankfit-((openmpi|mpich)([0-9]{1,4}))\\.so");
  std::error_code ignored;
  for (const fs::path& path : fs::directory_iterator(runtime_folder(), ignored)) {
    const std::string name = path.filename();
    if (std::smatch match; std::regex_match(name, match, pattern))
      runtimes.push_back({match[1], match[2] == "mpich" ? MpiLibrary::Abi::mpich : MpiLibrary::Abi::open_mpi,
                          static_cast<std::uint32_t>(std::stoul(match[3])), path});
  }
  std::ranges::sort(runtimes, {}, [](const Runtime& runtime) {
    return std::pair(runtime.abi != MpiLibrary::Abi::mpich, runtime.version);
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
  if (chosen.empty()) {
    throw InputError({runtime_folder()},
                     fmt::format("there is no runtime library{} here", library.abi == Abi::unknown ? ""
                                                                       : library.abi == Abi::open_mpi
                                                                           ? " for Open MPI"
                                                                           : " for MPICH and its kin"),
                     "build and install rankfit with your MPI's mpicc on the PATH");
  }
  return chosen;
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
      "link it with Open MPI 3 or later (libmpi.so.40), or with a library of MPICH's ABI (libmpi.so.12)");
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
