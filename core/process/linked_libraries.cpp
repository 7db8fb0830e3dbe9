#include "core/process/linked_libraries.hpp"

#include <algorithm>
#include <filesystem>
#include <fstream>

#include "core/process/capture.hpp"
#include "core/process/environment.hpp"
#include "core/text.hpp"

namespace rankfit {
namespace {

void add_libraries_of(const std::string& file, std::vector<LinkedLibrary>& libraries) {
  constexpr std::string_view arrow = " => ";
  for (const std::string_view line : words(cached_output_of({"ldd", file}), "\n")) {
    const std::size_t at = line.find(arrow);
    if (at == std::string_view::npos) continue;
    const std::string_view path = line.substr(0, line.rfind(" (0x")).substr(at + arrow.size());
    // A relative search path gives a relative path, and a library that is not found gives none.
    libraries.push_back({std::string(trim(line.substr(0, at))),
                         std::string(path.find('/') == std::string_view::npos ? "" : path)});
  }
}

}  // namespace

bool is_elf_file(const std::string& path) {
  std::string magic(4, ' ');
  std::ifstream(path).read(magic.data(), 4);
  return magic == "\177ELF";
}

std::string start_of_program(const std::string& word) {
  constexpr std::uintmax_t most_bytes = 32 << 20;
  const std::string path = find_program(word).value_or("");
  std::error_code error;
  const std::uintmax_t size = std::filesystem::file_size(path, error);
  std::string bytes(error ? 0 : std::min(size, most_bytes), '\0');
  std::ifstream(path).read(bytes.data(), std::ssize(bytes));
  return bytes;
}

std::vector<LinkedLibrary> linked_libraries(std::span<const std::string> command) {
  std::vector<LinkedLibrary> libraries;
  for (const std::string& word : command) {
    const std::optional<std::string> program = word.starts_with('-') ? std::nullopt : find_program(word);
    if (program && is_elf_file(*program)) add_libraries_of(*program, libraries);
  }
  return libraries;
}

bool lacks_a_library(const std::string& path) {
  std::vector<LinkedLibrary> libraries;
  add_libraries_of(path, libraries);
  return std::ranges::any_of(libraries, &std::string::empty, &LinkedLibrary::path);
}

std::optional<LinkedMpi> linked_mpi(std::span<const std::string> command) {
  for (const std::string& word : command) {
    for (const LinkedLibrary& linked : linked_libraries({&word, 1})) {
      std::error_code ignored;
      const std::string real_name = std::filesystem::canonical(linked.path, ignored).filename();
      if (const auto library = MpiLibrary::from_file_name(linked.name, real_name))
        return LinkedMpi{*library, word, linked.name};
    }
  }
  return std::nullopt;
}

}  // namespace rankfit
