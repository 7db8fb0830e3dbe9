#include "launch/profiling/runtimes.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <filesystem>
#include <fstream>
#include <map>
#include <regex>

#include "core/process/environment.hpp"
#include "core/text.hpp"
#include "emitters/job.hpp"
#include "emitters/launchers/openmpi.hpp"

namespace rankfit {
namespace {

namespace fs = std::filesystem;

fs::path library_path(std::string_view name) {
  return runtime_folder() / fmt::format("librankfit-{}.so", name);
}

/// By family, then by version.
std::map<std::string, std::map<std::uint32_t, std::string>> installed_runtimes() {
  std::map<std::string, std::map<std::uint32_t, std::string>> runtimes;
  const std::regex pattern("librankfit-([a-z]+)([0-9]{1,4})\\.so");
  std::error_code ignored;
  for (const fs::path& path : fs::directory_iterator(runtime_folder(), ignored)) {
    const std::string name = path.filename();
    if (std::smatch match; std::regex_match(name, match, pattern))
      runtimes[match[1]][std::stoi(match[2])] = path;
  }
  return runtimes;
}

bool is_elf_file(const std::string& path) {
  std::string magic(4, ' ');
  std::ifstream(path).read(magic.data(), 4);
  return magic == "\177ELF";
}

/// `file` is the library's name with all links followed, and so with its full version.
MpiLibrary classify(const std::string& name, const std::string& file, const std::string& program) {
  constexpr int first_minor_of_version_5 = 40;
  if (name.ends_with(".so.12")) return {"mpich", std::nullopt};
  std::smatch match;
  if (std::regex_search(file, match, std::regex(R"(^libmpi\.so\.40\.([0-9]{1,4}))"))) {
    return {"openmpi", std::stoi(match[1]) >= first_minor_of_version_5 ? 5 : 4};
  }
  if (name == "libmpi.so.40" || name.starts_with("libmpi_ibm")) return {"openmpi", std::nullopt};
  throw InputError(
      {program}, fmt::format("its MPI library {} has an ABI that rankfit has no runtime for", quote(name)),
      "link it with Open MPI 3 or later (libmpi.so.40), or with a library of MPICH's ABI (libmpi.so.12)");
}

}  // namespace

fs::path runtime_folder() { return install_prefix() / RANKFIT_RUNTIME_DIR; }

std::vector<std::string> runtime_names() {
  std::vector<std::string> names;
  for (const auto& [family, versions] : installed_runtimes()) {
    for (const auto& version : versions) names.push_back(family + std::to_string(version.first));
  }
  return names;
}

std::optional<MpiLibrary> library_of_launcher(const std::string& launcher) {
  const Vendor vendor(cached_output_of({launcher, "--version"}));
  if (vendor.name == Vendor::open_mpi) return MpiLibrary{"openmpi", vendor.version};
  if (vendor.name == Vendor::mpich || vendor.name == Vendor::intel) return MpiLibrary{"mpich", std::nullopt};
  return std::nullopt;
}

std::string libraries_of(const std::string& word) {
  const std::optional<std::string> program = word.starts_with('-') ? std::nullopt : find_program(word);
  return program && is_elf_file(*program) ? cached_output_of({"ldd", *program}) : "";
}

std::vector<std::string> linked_libraries(const Command& command) {
  std::vector<std::string> paths;
  for (const std::string& word : command) {
    const std::string libraries = libraries_of(word);
    for (const std::string_view line : words(libraries, "\n")) {
      if (const std::size_t arrow = line.find(" => /"); arrow != std::string_view::npos)
        paths.emplace_back(line.substr(0, line.rfind(" (0x")).substr(line.find('/', arrow)));
    }
  }
  return paths;
}

std::optional<MpiLibrary> library_of_program(const Command& command) {
  const std::regex core_library(
      R"((libmpi(ch)?(_(abi|ibm|cray|gnu|intel|nvidia|aocc|amd)\w*)?\.so[.0-9]*) => (/[^\n]*(?= \(0x))?)");
  for (const std::string& word : command) {
    const std::string libraries = libraries_of(word);
    if (std::smatch match; std::regex_search(libraries, match, core_library)) {
      std::error_code ignored;
      return classify(match[1], fs::canonical(match[5].str(), ignored).filename(), word);
    }
  }
  return std::nullopt;
}

std::vector<std::string> runtimes_for(const std::optional<MpiLibrary>& library) {
  std::vector<std::string> paths;
  for (const auto& [family, versions] : installed_runtimes()) {
    if (library && library->family != family) continue;
    const auto exact = library && library->version ? versions.find(*library->version) : versions.end();
    paths.push_back(exact != versions.end() ? exact->second : versions.rbegin()->second);
  }
  if (paths.empty()) {
    throw InputError({runtime_folder()},
                     fmt::format("there is no runtime library{} here", !library ? ""
                                                                       : library->family == "openmpi"
                                                                           ? " for Open MPI"
                                                                           : " for MPICH and its kin"),
                     "build and install rankfit with your MPI's mpicc on the PATH");
  }
  return paths;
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

std::string link_probe_for(const Command& launch, const std::optional<std::string>& name) {
  struct Probe {
    std::string name;
    std::string runtime;
  };
  std::vector<Probe> probes;
  for (const auto& [family, versions] : installed_runtimes()) {
    for (const auto& [version, path] : versions) probes.push_back({family + std::to_string(version), path});
  }
  const auto path_of = [](const Probe& probe) { return runtime_folder() / ("link-probe-" + probe.name); };
  if (name) return path_of(find_by_name(probes, *name, "MPI library", {"--mpi"}));
  const std::optional<std::size_t> at = find_launcher(launch, mpirun_names);
  const std::string runtime = runtimes_for(library_of_launcher(at ? launch[*at] : "mpirun")).back();
  return path_of(*std::ranges::find(probes, runtime, &Probe::runtime));
}

}  // namespace rankfit
