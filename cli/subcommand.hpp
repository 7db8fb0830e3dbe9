#pragma once

#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

namespace rankfit {

/// A flag or a positional argument. Values stay text here, so that the code which knows what they mean
/// can say what is wrong with them.
struct Argument {
  std::string
      names;  // "-o,--output"; without dashes for a positional one, which only an optional target may lack
  std::string value_name;
  std::string help;
  std::variant<bool*, std::string*, std::optional<std::string>*, std::vector<std::string>*> target;
  bool ends_flags = false;    // for a command, which has flags of its own; it is taken word for word
  bool needs_marker = false;  // or else the "--" before that command may be left out
  bool is_optional = false;   // for a positional list
};

/// command_line.cpp hands these to CLI11, whose header is too slow to compile for every file.
class Subcommand {
 public:
  virtual ~Subcommand() = default;
  virtual std::vector<Argument> arguments() = 0;

  /// Returns the exit status.
  virtual int run() = 0;
};

Subcommand& profile_command();
Subcommand& report_command();
Subcommand& diff_command();
Subcommand& stacks_command();
Subcommand& export_command();
Subcommand& assemble_command();
Subcommand& merge_command();
Subcommand& map_command();
Subcommand& evaluate_command();
Subcommand& compare_command();
Subcommand& check_command();
Subcommand& run_command();
Subcommand& history_command();
Subcommand& trial_command();
Subcommand& calibrate_command();
Subcommand& bind_command();
Subcommand& topology_command();
Subcommand& doctor_command();
Subcommand& survey_command();
Subcommand& describe_command();

/// "a, b or c", from the names in a table.
template <class Table>
std::string choices(const Table& table) {
  std::string text;
  for (std::size_t i = 0; i < table.size(); ++i)
    text.append(i == 0 ? "" : i + 1 < table.size() ? ", " : " or ").append(table[i].name);
  return text;
}

}  // namespace rankfit
