#pragma once

#include <optional>
#include <string>
#include <vector>

#include "cli/options/argument.hpp"
#include "planner/options.hpp"

namespace rankfit {

/// The flags that say how hard to look for a placement.
class SearchFlags {
 public:
  /// The command's own defaults, for the help.
  struct Defaults {
    std::string time_limit;
    std::string pins;
  };

  std::vector<Argument> arguments(const Defaults& defaults = {});

  SearchOptions parse(const std::string& heuristic = "auto") const;
  std::optional<double> time_limit() const;

 private:
  std::string effort_ = "default";
  std::optional<std::string> objective_;
  bool pack_ = false;
  std::optional<std::string> pins_;
  std::optional<std::string> time_limit_;
  std::string seed_ = "1";
  std::optional<std::string> threads_;
};

/// The catalog, for a flag's help.
std::string heuristics_help();

/// Seconds, from `least` on.
double parse_time(const std::string& text, double least, const std::string& flag);

}  // namespace rankfit
