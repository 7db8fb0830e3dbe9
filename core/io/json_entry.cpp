#include "core/io/json_entry.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <filesystem>

#include "core/text.hpp"

namespace rankfit {

std::vector<std::pair<std::string, JsonEntry>> JsonEntry::members() const {
  if (!value_->is_object())
    throw InputError(where_, fmt::format("{} is not an object", quote(value_->dump())),
                     "write {\"key\": value, ...}");
  std::vector<std::pair<std::string, JsonEntry>> found;
  for (const auto& item : value_->items()) {
    std::optional<std::string> key;
    if (key_) key = key_->empty() ? item.key() : *key_ + "/" + item.key();
    found.emplace_back(item.key(), JsonEntry(*file_, item.value(), key, key ? file_->where(*key) : where_));
  }
  return found;
}

std::vector<JsonEntry> JsonEntry::elements() const {
  if (!value_->is_array()) return {*this};
  std::vector<JsonEntry> found;
  for (const nlohmann::json& element : *value_)
    found.push_back({*file_, element, std::nullopt, key_ ? file_->where(*key_, found.size()) : where_});
  return found;
}

void JsonEntry::require_keys(std::string_view allowed) const {
  const auto names = words(allowed);
  for (const auto& member : members()) {
    if (std::ranges::count(names, lowercase(trim(member.first))) == 0)
      throw InputError(member.second.where(), "unknown key " + quote(member.first),
                       choose_among(member.first, names));
  }
}

std::optional<JsonEntry> JsonEntry::find(std::string_view key) const {
  for (const auto& member : members()) {
    if (lowercase(trim(member.first)) == lowercase(key)) return member.second;
  }
  return std::nullopt;
}

JsonEntry JsonEntry::at(std::string_view key) const {
  if (const std::optional<JsonEntry> entry = find(key)) return *entry;
  for (const auto& [name, member] : members()) {
    if (nearest_to(name, {key}))
      throw InputError(member.where(), "unknown key " + quote(name), fmt::format("did you mean '{}'?", key));
  }
  throw InputError(where_, fmt::format("the key '{}' is missing", key),
                   "add it; see the examples in configs/");
}

std::string JsonEntry::text() const {
  if (value_->is_string()) return value_->get<std::string>();
  throw InputError(where_, fmt::format("{} is not a string", quote(value_->dump())),
                   "put the value in quotes");
}

bool JsonEntry::flag() const {
  if (value_->is_boolean()) return value_->get<bool>();
  throw InputError(where_, fmt::format("{} is not true or false", quote(value_->dump())),
                   "write one of them, without quotes");
}

std::uint32_t JsonEntry::number(std::uint32_t least, std::uint32_t most, std::string_view what) const {
  return parse_number(joined(':'), least, most, what, where_);
}

std::string JsonEntry::joined(char separator) const {
  std::string text;
  for (const JsonEntry& item : elements()) {
    const nlohmann::json& value = item.json();
    // So that 1.5e9 and 2.0 pass for whole numbers.
    text += value.is_string()         ? item.text()
            : value.is_number_float() ? fmt::format("{}", value.get<double>())
                                      : value.dump();
    text += separator;
  }
  if (!text.empty()) text.pop_back();
  return text;
}

std::string JsonEntry::path() const { return std::filesystem::path(where_.source).parent_path() / text(); }

}  // namespace rankfit
