#pragma once

#include <optional>
#include <string>
#include <vector>

#include "cli/options/matrix_flags.hpp"
#include "planner/options.hpp"

namespace rankfit {

/// The arguments that say who talks to whom: a file, or a grid in its place.
class InputFlags {
 public:
  std::vector<Argument> file_argument(std::string help = input_help) {
    return {{"input", "FILE", std::move(help), &file_}};
  }
  std::vector<Argument> arguments();

  bool is_given() const { return file_ || grid_ || periodic_ || weights_ || order_; }

  /// Refuses both a file and a grid, and neither.
  InputOptions parse() const;

 private:
  std::vector<GridAxis> parse_grid() const;

  std::optional<std::string> file_;
  std::optional<std::string> phases_;
  MatrixFlags matrix_;
  std::optional<std::string> grid_;
  std::optional<std::string> periodic_;
  std::optional<std::string> weights_;
  std::optional<std::string> order_;
};

Argument phase_argument(std::optional<std::string>& phases);
Selection parse_selection(const std::optional<std::string>& phases,
                          const TrafficKind& kind = traffic_kinds().front());

}  // namespace rankfit
