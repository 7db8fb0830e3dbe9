#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

#include "report/text/support/table.hpp"

namespace rankfit {

/// A flag or a positional argument. Its value stays text until the command parses it, and can then say what
/// is wrong with it.
struct Argument {
  using Target = std::variant<bool*, std::string*, std::optional<std::string>*, std::vector<std::string>*>;

  enum class Role {
    value,
    output_name,           ///< Patterns such as %j count in it.
    optional_list,         ///< Positional, and may be empty.
    command,               ///< It has flags of its own, and is taken word for word.
    command_after_marker,  ///< The same, and the "--" before it may not be left out.
    optional_command,      ///< The same, but the two may be left out together.
  };

  bool is_command() const {
    return role == Role::command || role == Role::command_after_marker || role == Role::optional_command;
  }

  std::string
      names;  // "-o,--output"; without dashes for a positional one, which only an optional target may lack
  std::string value_name;
  std::string help;
  Target target;
  Role role = Role::value;
  std::vector<std::string_view> completions{};
};

inline std::vector<Argument> joined(std::initializer_list<std::vector<Argument>> groups) {
  std::vector<Argument> all;
  for (const std::vector<Argument>& group : groups) all.insert(all.end(), group.begin(), group.end());
  return all;
}

inline Argument output_argument(std::string help, Argument::Target target) {
  return {"-o,--output", "FILE", std::move(help), target, Argument::Role::output_name};
}

/// "a, b or c", from the names in a table.
template <class Table>
std::string choices(const Table& table) {
  std::string text;
  for (std::size_t i = 0; i < table.size(); ++i)
    text.append(i == 0 ? "" : i + 1 < table.size() ? ", " : " or ").append(table[i].name);
  return text;
}

/// A flag that names a row of a table. Its help lists the names, and then has `more_help`.
template <class Table>
Argument choice(std::string names, const Table& table, const std::string& more_help, Argument::Target target,
                std::string value_name = "NAME") {
  Argument argument{std::move(names), std::move(value_name), choices(table) + more_help, target};
  for (const auto& row : table) argument.completions.push_back(row.name);
  return argument;
}

}  // namespace rankfit
