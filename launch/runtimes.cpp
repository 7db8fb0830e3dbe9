#include "launch/runtimes.hpp"

#include <fmt/format.h>

#include <filesystem>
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

}  // namespace

std::optional<MpiLibrary> library_of_launcher(const std::string& launcher) {
  const std::string text = output_of({launcher, "--version"});
  if (std::smatch match;
      std::regex_search(text, match, std::regex(R"(\((Open MPI|OpenRTE)\) ([0-9]{1,4}))"))) {
    return MpiLibrary{"openmpi", std::stoi(match[2])};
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
    throw InputError(
        {runtime_folder()},
        fmt::format("there is no runtime library{} here", library ? " for " + library->family : ""),
        "build and install rankfit with your MPI's mpicc on the PATH");
  }
  return paths;
}

}  // namespace rankfit
