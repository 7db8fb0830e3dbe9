#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <vector>

namespace rankfit {

/// What is not known is empty, or 0.
struct SourceLine {
  std::string function;
  std::string file;  // as the compiler was given it
  std::uint32_t line = 0;

  auto operator<=>(const SourceLine&) const = default;
};

/// A program or library as it was when the job ran.
struct ModuleFile {
  std::string path;
  std::string stamp;  // its build id, or else "SIZE-MTIME"

  auto operator<=>(const ModuleFile&) const = default;
};

struct ResolvedOffsets {
  std::string fault;  // why there are no names, if that is so
  /// For each offset, its function and then those that are inlined there.
  std::vector<std::vector<SourceLine>> lines;
};

/// Gives no names if the file is no longer the one that ran. It uses no network, and may run on several
/// threads.
ResolvedOffsets resolve_offsets(const ModuleFile& file, std::span<const std::uint64_t> offsets);

}  // namespace rankfit
