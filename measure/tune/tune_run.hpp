#pragma once

#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "measure/trial/trial.hpp"
#include "measure/tune/layout_launch.hpp"
#include "measure/tune/layout_search.hpp"

namespace rankfit {

/// All that a tuning has found so far.
struct Tuning {
  LayoutSearch search;
  std::vector<LayoutLaunch> launches{};  // of the entries that were run, which come first
  bool has_timer = false;
  std::optional<Trial> order{};  // of the ranks, for the chosen layout
  std::string order_remark{};    // or why there was no such trial
  std::string order_profile{};   // the file to map by, if the order has won
  std::vector<std::string> notes{};
};

struct TuneSetup {
  std::optional<std::uint32_t> most_runs;
  std::optional<std::chrono::steady_clock::time_point> deadline;
  std::optional<std::uint32_t> fewest_nodes;
  const Stopwatch& stopwatch;
  double tolerance;                 // by which a result may differ from the first, relative to it
  std::optional<std::string> logs;  // the folder that keeps each run's output
  std::function<void(const std::string& name)> before_run;
  std::function<void(const Tuning& so_far, const std::string& name, const std::string& outcome)> after_run;
};

/// The job as typed may have fewer on some nodes than its layout says.
std::size_t ranks_of(const Tuning& tuning, std::size_t entry);

/// The ranks of a node, times their threads, as in "16x8 spread".
std::string layout_name(const LayoutSearch& search, std::size_t entry);

/// Times a job under several layouts, and then under another order of the ranks for the best. Throws
/// InputError if the line cannot be tuned, or if a pattern finds nothing in the first run that succeeds.
Tuning tune(const Command& launch, const TuneSetup& setup);

}  // namespace rankfit
