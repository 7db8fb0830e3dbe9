#pragma once

#include <fmt/format.h>

#include <optional>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

#include "cli/options/argument.hpp"

namespace rankfit {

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
Subcommand& tune_command();
Subcommand& calibrate_command();
Subcommand& bind_command();
Subcommand& topology_command();
Subcommand& doctor_command();
Subcommand& survey_command();
Subcommand& forward_command();
Subcommand& describe_command();

/// Prints each on a line of standard error.
inline void print_notes(const std::vector<std::string>& notes) {
  for (const std::string& note : notes) fmt::print(stderr, "rankfit: note: {}\n", note);
}

}  // namespace rankfit
