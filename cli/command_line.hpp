#pragma once

#include <span>

#include "cli/subcommand.hpp"
#include "core/error.hpp"

namespace rankfit {

inline constexpr int bad_input_status = 2;
inline constexpr const char* purpose =
    "Profiles an MPI job, and places its ranks so that those that talk most are closest.";

struct CommandEntry {
  std::string_view name;
  std::string_view summary;  // none for a command that only rankfit itself starts
  Subcommand& (*command)();
  std::string_view example;  // what follows its name
};

std::span<const CommandEntry> subcommands();

/// Runs the command that the line names, and returns the exit status.
int run_command_line(int argc, char** argv);

/// Fills the arguments' targets from words that a file has at `where`.
void parse_words(const std::vector<Argument>& arguments, std::vector<std::string> words, const Where& where);

}  // namespace rankfit
