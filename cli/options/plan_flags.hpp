#pragma once

#include <optional>
#include <string>
#include <vector>

#include "cli/options/input_flags.hpp"
#include "cli/options/layout_flags.hpp"
#include "cli/options/machine_flags.hpp"
#include "cli/options/search_flags.hpp"
#include "measure/quality/suite_run.hpp"

namespace rankfit {

/// The arguments that `map` and a case of a suite share.
struct MapFlags {
  /// The input, the command's own arguments, and then the rest of these.
  std::vector<Argument> arguments(const std::vector<Argument>& own);

  MapOptions parse() const;

  InputFlags input;
  std::optional<std::string> format;
  std::string heuristic = "auto";
  SearchFlags search;
  LayoutFlags layout;
  MachineFlags machine;
};

/// The arguments that `run` and `trial` share.
struct RunFlags {
  /// As above. `time_limit` is the command's default, for the help.
  std::vector<Argument> arguments(const std::string& time_limit, const std::vector<Argument>& own);

  /// All but the plan's options, which a job can be recorded without.
  RunOptions parse_job() const;
  void parse_plan(RunOptions& options) const;

  Command typed_line() const { return with_env_for_settings(launch); }
  std::vector<std::string> lost_if_declined() const;

  InputFlags input;
  std::string heuristic = "auto";
  std::optional<std::string> via;
  bool binds = false;
  DeviceChoice devices;
  SearchFlags search;
  LayoutFlags layout;
  MachineFlags machine;
  Command launch;
};

}  // namespace rankfit
