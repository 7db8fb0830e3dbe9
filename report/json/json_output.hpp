#pragma once

#include <nlohmann/json.hpp>

#include <optional>
#include <ostream>
#include <string>

#include "planner/store/stored_json.hpp"

namespace rankfit {

/// In quotes. Bytes that are not UTF-8 are replaced.
std::string json_string(const std::string& text);

/// Indented, with the same replacement.
void print_json(std::ostream& out, const nlohmann::ordered_json& value);

template <class T>
nlohmann::ordered_json or_null(const std::optional<T>& value) {
  return value ? nlohmann::ordered_json(*value) : nlohmann::ordered_json();
}

}  // namespace rankfit
