#pragma once

#include <nlohmann/json.hpp>

#include <filesystem>
#include <optional>
#include <string_view>

template <class T>
struct nlohmann::adl_serializer<std::optional<T>> {
  static void to_json(json& value, const std::optional<T>& item) { value = item ? json(*item) : json(); }
  static void from_json(const json& value, std::optional<T>& item) {
    item = value.is_null() ? std::nullopt : std::optional(value.get<T>());
  }
};

// The small files of a store, as docs/store.md describes them. Each is written once, and whole.
namespace rankfit {

void write_stored(const std::filesystem::path& path, std::string_view kind, nlohmann::json content);

/// Null if the file is gone or damaged, or of another kind or a later version.
nlohmann::json read_stored(const std::filesystem::path& path, std::string_view kind);

/// With 0.0 for each number that is not written as a whole one.
nlohmann::json with_zeroed_fractions(nlohmann::json content);

/// Whether the content has a whole number wherever the model has one.
bool has_whole_numbers_of(const nlohmann::json& model, const nlohmann::json& content);

template <class T>
std::optional<T> read_stored_as(const std::filesystem::path& path, std::string_view kind) try {
  const nlohmann::json content = read_stored(path, kind);
  // The library casts any number to a member's type, even 1e308 to an integer. A dry run shows those types.
  if (content.is_null() || !has_whole_numbers_of(with_zeroed_fractions(content).get<T>(), content))
    return std::nullopt;
  return content.get<T>();
} catch (const nlohmann::json::exception&) {
  return std::nullopt;
}

}  // namespace rankfit
