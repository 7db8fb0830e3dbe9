#pragma once

#include <chrono>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "cli/options/argument.hpp"
#include "measure/trial/timed_run.hpp"

namespace rankfit {

/// The arguments that `trial` and `tune` share.
struct ExperimentFlags {
  static constexpr std::uint32_t most_runs = 10'000;
  static constexpr int no_result_status = 1;

  /// With the command's own help for --runs and for -o.
  std::vector<Argument> arguments(const std::string& runs_help, const std::string& output_help);

  std::optional<std::uint32_t> parse_runs() const;
  /// Counted from now.
  std::optional<std::chrono::steady_clock::time_point> deadline() const;
  std::optional<Timer> parse_timer() const;

  /// Refuses now what could not be written later. An output that names a page becomes the page.
  void check_paths(const std::vector<std::optional<std::string>>& inputs);

  std::optional<std::string> runs;
  std::optional<std::string> minutes;
  std::optional<std::string> timer;
  bool json = false;
  std::optional<std::string> output;
  std::optional<std::string> page;
  std::optional<std::string> logs;
};

}  // namespace rankfit
