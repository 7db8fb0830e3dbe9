#pragma once

#include "cli/options/matrix_flags.hpp"
#include "profiler/format/profile.hpp"

namespace rankfit {

/// The arguments that say who talks to whom: a file, or a grid in its place.
class InputOptions {
 public:
  /// These, and then the command's own.
  std::vector<Argument> before(const std::vector<Argument>& own, std::string file_help = input_help);

  bool is_given() const { return file || grid_ || periodic_ || weights_ || order_; }

  /// Refuses both a file and a grid, and neither.
  void check() const;
  Profile read() const;

  /// What errors call it.
  std::string name() const { return file.value_or("--grid"); }

  std::optional<std::string> file;
  std::optional<std::string> phases;

 private:
  Traffic grid() const;

  MatrixFlags matrix_;
  std::optional<std::string> grid_;
  std::optional<std::string> periodic_;
  std::optional<std::string> weights_;
  std::optional<std::string> order_;
};

}  // namespace rankfit
