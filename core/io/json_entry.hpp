#pragma once

#include <optional>
#include <string>
#include <vector>

#include "core/io/json_file.hpp"

namespace rankfit {

/// A value in a file that people write. Keys may have any letter case, and faults name their line.
class JsonEntry {
 public:
  explicit JsonEntry(const JsonFile& file) : JsonEntry(file, file.root(), "", file.where("")) {}

  const nlohmann::json& json() const { return *value_; }
  const Where& where() const { return where_; }

  /// Refuses anything but an object whose keys are among these, which blanks separate.
  void require_keys(std::string_view allowed) const;
  std::optional<JsonEntry> find(std::string_view key) const;
  JsonEntry at(std::string_view key) const;

  /// Of an object, with their keys.
  std::vector<std::pair<std::string, JsonEntry>> members() const;
  /// Of an array. Any other value is its own one element.
  std::vector<JsonEntry> elements() const;

  std::string text() const;
  bool flag() const;
  std::uint32_t number(std::uint32_t least, std::uint32_t most, std::string_view what) const;
  /// A string or number as it is, or the elements of an array, joined.
  std::string joined(char separator) const;
  /// A relative path starts at the file's own folder, so that the two can be moved together.
  std::string path() const;

 private:
  JsonEntry(const JsonFile& file, const nlohmann::json& value, std::optional<std::string> key, Where where)
      : file_(&file), value_(&value), key_(std::move(key)), where_(std::move(where)) {}

  const JsonFile* file_;
  const nlohmann::json* value_;
  std::optional<std::string> key_;  // as JsonFile::where takes it; none inside an array
  Where where_;
};

}  // namespace rankfit
