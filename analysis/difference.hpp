#pragma once

#include <string>
#include <vector>

#include "analysis/run_data.hpp"

namespace rankfit {

enum class Scaling { none, strong, weak };

/// Seconds. `expected` is what the second run would take if it scaled perfectly, or else what the first took.
struct Change {
  double lost() const { return second - expected; }

  std::string name;
  std::string location;
  std::string path;
  double first = 0;
  double expected = 0;
  double second = 0;
};

struct RunDifference {
  /// What was lost there, as a share of the second run.
  double share_of(const Change& change) const { return run.second > 0 ? change.lost() / run.second : 0; }
  double first_workers;  // ranks, or their threads
  double second_workers;
  Change run;
  Change in_mpi;                  // of the mean rank
  Change in_io;                   // the same, with MPI-IO
  std::vector<Change> functions;  // of MPI, in the mean rank
  std::vector<Change> lines;      // empty unless both runs have samples of time
};

/// Lines are compared on the busiest threads, which the others wait for. So the time that a serial section
/// costs is charged to it, and not to the barrier after it. The greatest loss, or without scaling the
/// greatest change, comes first.
RunDifference compare_runs(const RunData& first, const RunData& second, Scaling scaling);

}  // namespace rankfit
