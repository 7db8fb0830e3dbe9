#pragma once

#include <functional>

#include "planner/evidence/flaws.hpp"
#include "planner/store/run_note.hpp"

namespace rankfit {

struct RunEnd {
  Outcome outcome = Outcome::stopped;
  std::optional<int> exit_status{};
  std::optional<double> launch_seconds{};  // none if nobody saw the end
  /// rankfit's own time so far.
  std::function<double()> own_seconds = [] { return 0.0; };
};

/// Holds a run that has ended against what was expected, keeps its profile if that is new and good, and
/// enters it in the history. `profile` is none if no rank left a record. Returns the lines for the user.
std::vector<std::string> conclude_run(const Store& store, const RunNote& note, const RunEnd& end,
                                      const std::optional<std::filesystem::path>& profile);

}  // namespace rankfit
