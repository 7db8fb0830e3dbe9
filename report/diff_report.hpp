#pragma once

#include <array>
#include <string>
#include <vector>

#include "analysis/difference.hpp"

namespace rankfit {

/// Two runs, compared.
struct DiffReport {
  std::array<std::string, 2> inputs;
  Scaling scaling;
  RunDifference difference{};
  std::vector<std::string> notes{};
  std::vector<std::string> gaps{};  // of partial profiles; they are among the notes too
};

struct NamedRun {
  const std::string& path;
  const RunData& data;
};

/// Throws InputError if the two cannot be compared in that way.
DiffReport diff_report(NamedRun first, NamedRun second, Scaling scaling);

}  // namespace rankfit
