#pragma once

#include <algorithm>
#include <map>
#include <string>

#include "emitters/line/launch_line.hpp"
#include "planner/identity/file_state.hpp"

namespace rankfit {

/// Where a job has an input, in terms that still hold in a copy of its folder or with another argument.
struct InputPlace {
  enum class Anchor {
    word,  ///< What a word of the line names, with `path` added: "/system/controlDict", ".tpr" or nothing.
    standard_input,
    beside_word,  ///< In the folder of the file that a word names.
    around_word,  ///< From the working folder, with a word in the place of the null byte, as in
                  ///< "input_7.txt".
    folder,       ///< From the working folder, unless `path` is absolute.
  };

  Anchor anchor = Anchor::folder;
  std::uint32_t word = 0;
  std::string path{};

  auto operator<=>(const InputPlace&) const = default;

  std::string path_with(std::string_view value) const {
    return std::string(path).replace(std::min(path.find('\0'), path.size()), 1, value);
  }
};

/// What decides a job's traffic, as far as that can be seen from outside.
struct Identity {
  std::uint32_t ranks = 0;  // 0 if the launch line does not tell
  Command words;            // the program and its arguments
  /// Those that the launch line sets, each with too few bits of a checksum to give its value away.
  std::map<std::string, std::uint16_t> variables;
  std::uint64_t libraries = 0;  // a fingerprint of those that the program links
  std::map<InputPlace, FileState> inputs;

  /// One from a damaged record may lack its program, or the word that names an input.
  bool is_consistent() const {
    return !words.empty() &&
           std::ranges::all_of(inputs, [&](const auto& input) { return input.first.word < words.size(); });
  }
};

/// The part of a word that may name a file: what follows its last '=', if it has one.
inline std::string_view value_in(std::string_view word) { return word.substr(word.rfind('=') + 1); }

}  // namespace rankfit
