#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "core/error.hpp"
#include "emitters/launch_line.hpp"

namespace rankfit {

/// A kind of MPI library. Those of one family have one ABI.
struct MpiLibrary {
  std::string family;                    // "openmpi" or "mpich"
  std::optional<std::uint32_t> version;  // the major one
};

std::filesystem::path runtime_folder();

/// Such as "openmpi4".
std::vector<std::string> runtime_names();

/// The library whose launcher this is, from what it says about itself.
std::optional<MpiLibrary> library_of_launcher(const std::string& launcher);

/// What ldd says of the program that this word names; nothing if it names none.
std::string libraries_of(const std::string& word);

/// The paths of the libraries that the programs among these words link.
std::vector<std::string> linked_libraries(const Command& command);

/// The library that the first MPI program among these words is linked with. Nothing for a script, or a
/// program that loads MPI later. Refuses a library of another ABI.
std::optional<MpiLibrary> library_of_program(const Command& command);

/// The paths of the runtime libraries to preload: the one for this MPI library, or one of each family if it
/// is unknown. Refuses a library that none was built for.
std::vector<std::string> runtimes_for(const std::optional<MpiLibrary>& library);

bool has_collector(std::string_view name);

/// The path of a collector's library, or of the one that they share, "collectors". Refuses one that was not
/// built.
std::string collector_library(std::string_view name, const Where& where);

/// The path of the program that measures links: that for the named library, such as "openmpi4", or else for
/// the launcher's own. For srun and the like, it is that for the mpirun on the PATH.
std::string link_probe_for(const Command& launch, const std::optional<std::string>& name);

}  // namespace rankfit
