#pragma once

#include <nlohmann/json.hpp>

#include <map>
#include <string>

#include "core/error.hpp"
#include "core/io/line_reader.hpp"

namespace rankfit {

inline constexpr std::size_t max_json_depth = 64;

/// A JSON object from a file, which knows the lines of its parts. Comments are allowed; a repeated key is
/// not.
class JsonFile {
 public:
  /// Reads what is left of `lines`.
  explicit JsonFile(LineReader& lines, std::size_t most_bytes = max_description_bytes);

  const nlohmann::json& root() const { return root_; }

  /// The line of a key, and that of an element of the array under a key. The key of an inner object is
  /// written "outer/inner"; what lies inside an array has no line of its own.
  Where where(const std::string& key) const;
  Where where(const std::string& key, std::size_t element) const;

 private:
  class Locator;

  std::string path_;
  nlohmann::json root_;
  std::map<std::string, std::vector<std::size_t>> lines_;  // the key's own line, then its elements'
};

/// What the JSON library found wrong, without its prefix and position.
std::string json_fault(const nlohmann::json::exception& error);

}  // namespace rankfit
