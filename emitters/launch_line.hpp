#pragma once

#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace rankfit {

using Command = std::vector<std::string>;

/// A variable that the ranks must get.
struct Variable {
  std::string name;
  std::string value;
  bool is_path_list = false;  // the value goes in front of the user's own, with a colon

  /// The value for ranks that would otherwise have had `existing`.
  std::string merged_with(std::string_view existing) const;
};

/// A launcher's option with its values, as typed.
struct Option {
  std::string name;  // without dashes or value
  Command words;

  /// From "--name=value", "-nvalue" or the last word.
  std::string value() const;
};

/// Options, and the program that they apply to. A line for several programs has one for each.
struct Section {
  std::vector<Option> options;
  Command program;

  bool has_option(std::string_view names) const;
  void remove_options(std::string_view names);
};

/// A command that has a launcher in it, such as "time mpirun -n 4 app : -n 1 other".
struct LaunchLine {
  Command head;  // up to and including the launcher
  std::vector<Section> sections;

  Command words() const;
};

/// Names the option that starts with `word`, and counts the words that it takes after that.
struct OptionShape {
  std::string name;
  std::size_t values;
};
using OptionSyntax = OptionShape(std::string_view word);

/// Whether `name` is one of the blank-separated `names`.
bool is_among(std::string_view name, std::string_view names);

/// The position of one of the launchers: at the start, or behind a prefix such as env or time.
std::optional<std::size_t> find_launcher(const Command& command, std::string_view launchers);

LaunchLine parse_launch_line(const Command& command, std::size_t launcher, OptionSyntax* syntax);

/// The command as it would be typed into a shell.
std::string shell_line(const Command& command);

}  // namespace rankfit
