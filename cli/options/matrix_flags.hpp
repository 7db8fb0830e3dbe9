#pragma once

#include "cli/subcommand.hpp"
#include "core/matrix/entries.hpp"

namespace rankfit {

inline constexpr const char* input_help =
    "A profile, a matrix, a graph, Open MPI's monitoring files or an OTF2 trace; '-' for standard input";

/// The flags that settle what a matrix file leaves in doubt.
class MatrixFlags {
 public:
  /// The command's own arguments, and then these.
  std::vector<Argument> after(std::vector<Argument> own);

  MatrixOptions options() const;

 private:
  std::optional<std::string> format_;
  std::optional<std::string> first_rank_;
  std::optional<std::string> ranks_;
};

}  // namespace rankfit
