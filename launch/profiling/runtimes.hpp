#pragma once

#include <cstdint>
#include <filesystem>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "core/error.hpp"
#include "core/mpi_library.hpp"
#include "core/process/command.hpp"

namespace rankfit {

// The libraries and helper programs that are installed beside rankfit.

std::filesystem::path runtime_folder();

/// The runtime library for one MPI library.
struct Runtime {
  std::string name;  // such as "openmpi4"
  MpiLibrary::Abi abi;
  std::uint32_t version;
  std::string path;
};

/// By ABI, then by version.
std::vector<Runtime> installed_runtimes();
std::vector<std::string> runtime_names();

/// The one for this MPI library, or one for each ABI if it is not known. Refuses a library that none was
/// built for.
std::vector<Runtime> runtimes_for(const MpiLibrary& library);

/// For a program that does not show its library: the same for the launcher's, and that for the standard ABI
/// if the launcher's library may offer it.
std::vector<Runtime> runtimes_for_launcher(const MpiLibrary& launcher);

/// The path of the library that renumbers the ranks of that runtime's MPI. Refuses one that is missing.
std::string renumbering_library(const Runtime& runtime);

/// As `linked_mpi`, but it refuses a library whose ABI rankfit has no runtime for.
std::optional<MpiLibrary> library_of_program(const Command& command);

bool has_collector(std::string_view name);

/// The path of a collector's library, or of the one that they share, "collectors". Refuses one that was not
/// built.
std::string collector_library(std::string_view name, const Where& where);

}  // namespace rankfit
