#include "profiler/renumber/scripts.hpp"

#include <sys/stat.h>

#include <algorithm>
#include <initializer_list>
#include <set>
#include <utility>
#include <vector>

#include "profiler/runtime/system/process.hpp"

namespace rankfit::renumber {
namespace {

using Pieces = std::vector<std::string_view>;

Pieces pieces_of(std::string_view text, std::string_view separators) {
  Pieces pieces;
  while (!text.empty()) {
    const std::string_view piece = text.substr(0, text.find_first_of(separators));
    if (!piece.empty()) pieces.push_back(piece);
    text.remove_prefix(std::min(text.size(), piece.size() + 1));
  }
  return pieces;
}

bool has_any(std::string_view text, std::initializer_list<std::string_view> parts) {
  return std::ranges::any_of(
      parts, [&](std::string_view part) { return text.find(part) != std::string_view::npos; });
}

/// Whether the output of the lines after this one may be captured or sent elsewhere.
bool opens_a_block(std::string_view line) {
  const auto count = [&](char letter) { return std::ranges::count(line, letter); };
  const Pieces words = pieces_of(line, " \t;&");
  return count('(') != count(')') || count('{') != count('}') || count('`') % 2 != 0 ||
         has_any(line, {"<<", "()"}) || line.ends_with('\\') || line.ends_with('|') ||
         std::ranges::any_of(words, [](std::string_view word) {
           return word == "exec" || word == "if" || word == "case" || word == "do" || word == "function";
         });
}

bool only_prints(std::string_view line) {
  return line.starts_with("echo ") && !has_any(line, {">", "|", ";", "&", "`", "$(", "\\"});
}

class ScriptReader {
 public:
  /// Only a wrapper that goes on to run its arguments has messages. What any other script prints is its
  /// result.
  void read(const std::string& path, bool may_be_wrapper) {
    constexpr std::size_t longest_script = 1 << 20;
    constexpr std::size_t most_scripts = 16;
    struct stat file {};
    if (paths_.size() == most_scripts || paths_.contains(path) || ::stat(path.c_str(), &file) != 0 ||
        !S_ISREG(file.st_mode) || runtime::read_start(path).find('\0') != std::string::npos)
      return;
    paths_.insert(path);
    const std::string text = runtime::read_start(path, longest_script);
    Pieces lines = pieces_of(text, "\n");
    for (std::string_view& line : lines)
      line.remove_prefix(std::min(line.size(), line.find_first_not_of(" \t")));
    std::erase_if(lines, [](std::string_view line) { return line.starts_with('#'); });

    bool prints_messages = may_be_wrapper && std::ranges::any_of(lines, [](std::string_view line) {
                             return !only_prints(line) && has_any(line, {"$@", "$*", "${@}"});
                           });
    for (const std::string_view line : lines) {
      if (prints_messages && only_prints(line)) continue;
      prints_messages = prints_messages && !opens_a_block(line);
      code_.append(line).append("\n");
      read_named_on(line, path.substr(0, path.rfind('/') + 1));
    }
  }

  std::string take_code() { return std::move(code_); }

 private:
  /// A path that the shell works out is taken to lead beside the script.
  void read_named_on(std::string_view line, const std::string& folder) {
    bool is_included = false;
    for (const std::string_view word : pieces_of(line, " \t;|&<>()`\"'")) {
      const bool is_called = word.starts_with("./") && word.find('.', 1) == std::string_view::npos;
      if (is_included || is_called || word.ends_with(".sh") || word.ends_with(".py")) {
        read(std::string(word), false);
        if (has_any(line, {"$", "`"})) read(folder + std::string(word.substr(word.rfind('/') + 1)), false);
      }
      is_included = word == "." || word == "source";
    }
  }

  std::set<std::string> paths_;
  std::string code_;
};

}  // namespace

std::string code_of_script(const std::string& path) {
  ScriptReader reader;
  reader.read(path, true);
  return reader.take_code();
}

bool chooses_resources(std::string_view code) {
  return has_any(
      code, {"taskset", "numactl", "-bind", "-pin", "AFFINITY", "affinity", "OMP_PLACES", "DEVICE", "_NIC"});
}

}  // namespace rankfit::renumber
