#pragma once

#include <array>
#include <atomic>
#include <climits>
#include <cstdint>
#include <string_view>

#include "profiler/collectors/common/safe_memory.hpp"
#include "profiler/runtime/recording/part_file.hpp"

// The program and its libraries. The loader's own list takes a lock, so a signal handler cannot ask it.
namespace rankfit::collectors {

struct Module {
  enum class Owner : std::uint8_t { program, collectors, mpi_runtime };

  std::uint32_t number;
  Owner owner;
  Address bias;          // what was added to the addresses in its file
  Address unwind_index;  // its .eh_frame_hdr, or 0

  /// A word that tells it from a library that is later loaded in its place; 0 if it cannot be unloaded.
  Address mark_at;
  std::uint64_t mark;

  std::array<char, 132> stamp;  // the build id, or else "SIZE-MTIME"
  std::array<char, PATH_MAX> path;
};

/// Notes the program itself. Libraries are found when an address leads to them.
void find_program_module();

/// Null for code that the loader does not know. A signal handler may call it.
const Module* module_at(Address address, SafeMemory& memory);

/// Rises when a library turns out to have been unloaded.
inline std::atomic<std::uint32_t> unloaded_count = 0;
inline std::uint32_t unloaded_modules() { return unloaded_count; }

bool has_library(std::string_view part_of_name);

/// The member "modules" of a record.
void write_modules(runtime::PartFile& out);

}  // namespace rankfit::collectors
