#pragma once

#include <optional>
#include <span>
#include <string>
#include <vector>

#include "core/mpi_library.hpp"

namespace rankfit {

struct LinkedLibrary {
  std::string name;
  std::string path;  // empty if the loader does not find it
};

bool is_elf_file(const std::string& path);

/// The bytes of the program that this word names, up to a size that holds the symbols and constants of most.
std::string start_of_program(const std::string& word);

/// The libraries of the programs that these words name, as ldd lists them. Any other word has none.
std::vector<LinkedLibrary> linked_libraries(std::span<const std::string> command);

/// Whether the loader would fail to find a library of this file.
bool lacks_a_library(const std::string& path);

struct LinkedMpi {
  MpiLibrary library;
  std::string program;
  std::string file;
};

/// That of the first MPI program among these words. Nothing for a script, or a program that loads MPI later.
std::optional<LinkedMpi> linked_mpi(std::span<const std::string> command);

}  // namespace rankfit
