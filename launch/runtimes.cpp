#include "launch/runtimes.hpp"

#include <fmt/format.h>

#include <filesystem>
#include <fstream>
#include <map>
#include <regex>

#include "core/text.hpp"
#include "launch/child.hpp"

namespace rankfit {
namespace {

namespace fs = std::filesystem;

fs::path runtime_folder() {
  return fs::canonical("/proc/self/exe").parent_path().parent_path() / RANKFIT_RUNTIME_DIR;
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

std::optional<MpiLibrary> library_of_launcher(const std::string& launcher) {
  const std::string text = output_of({launcher, "--version"});
  if (std::smatch match;
      std::regex_search(text, match, std::regex(R"(\((Open MPI|OpenRTE)\) ([0-9]{1,4}))"))) {
    return MpiLibrary{"openmpi", std::stoi(match[2])};
  }
  if (std::regex_search(text, std::regex(R"(HYDRA|Intel\(R\) MPI)")))
    return MpiLibrary{"mpich", std::nullopt};
  return std::nullopt;
}

std::optional<MpiLibrary> library_of_program(const Command& command) {
  const std::regex core_library(
      R"((libmpi(ch)?(_(abi|ibm|cray|gnu|intel|nvidia|aocc|amd)\w*)?\.so[.0-9]*) => (/[^\n]*(?= \(0x))?)");
  for (const std::string& word : command) {
    const std::optional<std::string> program = word.starts_with('-') ? std::nullopt : find_program(word);
    if (!program || !is_elf_file(*program)) continue;
    const std::string libraries = output_of({"ldd", *program});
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

}  // namespace rankfit
