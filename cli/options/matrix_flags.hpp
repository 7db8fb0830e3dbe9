#pragma once

#include "cli/options/argument.hpp"
#include "core/matrix/entries.hpp"

namespace rankfit {

inline constexpr const char* input_help =
    "A profile, a matrix, a graph, Open MPI's monitoring files or an OTF2 trace; '-' for standard input";

/// The flags that settle what a matrix file leaves in doubt.
class MatrixFlags {
 public:
  std::vector<Argument> arguments();
  MatrixOptions parse() const;

 private:
  std::optional<std::string> format_;
  std::optional<std::string> first_rank_;
  std::optional<std::string> ranks_;
};

}  // namespace rankfit
