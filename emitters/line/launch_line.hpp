#pragma once

#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "core/process/command.hpp"
#include "emitters/line/option_table.hpp"

namespace rankfit {

/// A variable that the ranks must get.
struct Variable {
  std::string name;
  std::string value;
  bool is_path_list = false;  // the value goes in front of the user's own, with a colon

  /// The value for ranks that would otherwise have had `existing`.
  std::string merged_with(std::string_view existing) const;
};

/// Options, and the program that they apply to. A line for several programs has one for each.
struct Section {
  std::vector<Option> options;
  Command program;

  bool has_option(std::string_view names) const;
  bool has_option(OptionRole role) const;
  void remove_options(std::string_view names);
};

/// A command, and the variables that it gets beside ours.
struct Launch {
  Command command;
  std::vector<Variable> environment;
};

/// A command that has a launcher in it, such as "time mpirun -n 4 app : -n 1 other".
struct LaunchLine {
  Command head;  // up to and including the launcher
  std::vector<Section> sections;

  Command words() const;

  /// The value that the launcher gets: from a prefix such as "env NAME=value", or else ours.
  std::string variable(const std::string& name) const;
  /// The names that start so, among those.
  Command variables_from(std::string_view prefix) const;

  void remove_options(std::initializer_list<OptionRole> roles);
  void put_before_programs(const Command& wrapper);

  /// With variables that are set or removed for the launcher alone, not for a prefix such as salloc.
  Launch launch(std::vector<Variable> settings = {}, const Command& unset = {}) const;
};

/// The launchers of several MPI libraries are installed under these names.
inline constexpr std::string_view mpirun_names = "mpirun mpiexec orterun prterun";

/// The position of one of the launchers: at the start, or behind a prefix such as env or time.
std::optional<std::size_t> find_launcher(const Command& command, std::string_view launchers);

LaunchLine parse_launch_line(const Command& command, std::size_t launcher, const OptionTable& table);

/// A line that starts with NAME=value, which only a shell understands, gets env in front.
Command with_env_for_settings(Command command);

/// The command for a shell to run. One that users see comes from `shown_line`.
std::string shell_line(const Command& command);

std::string_view file_name_of(std::string_view path);

}  // namespace rankfit
