#pragma once

#include "planner/evidence/measured_runs.hpp"
#include "planner/job_reader.hpp"

namespace rankfit {

/// Where the ranks of a job that starts now are to run.
struct PlacementChoice {
  std::optional<Placement> placement;  // none to keep the default
  std::string reason;
  std::optional<double> predicted_speedup{};
  std::vector<std::string> notes{};
  bool has_summary = false;  // it was printed
};

/// What a search has to go on, beside the task.
struct SearchContext {
  std::optional<std::string> input;  // the file that was read
  std::optional<Store> store;        // that remembers placements
  bool may_write = true;
  SearchBudget budget;
};

/// By a trial's result, by an earlier search, or else by a new one.
PlacementChoice choose_placement(const MapTask& task, const RunOptions& options,
                                 const SearchContext& context);

}  // namespace rankfit
