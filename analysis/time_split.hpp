#pragma once

#include <vector>

namespace rankfit {

struct RunData;

/// The seconds of a rank, which add up to those of the run.
struct TimeSplit {
  double computing = 0;
  double communication = 0;  // what an ideal network would save
  double waiting = 0;        // the rest of MPI, and the time after the rank's end
  double io = 0;
  double idle = 0;  // of the mean thread, while the rank is in neither MPI nor I/O
};

/// For each of the profile's `times()`. The run must have its efficiency, and its samples their shares.
std::vector<TimeSplit> split_times(const RunData& run);

TimeSplit mean_of(const std::vector<TimeSplit>& splits);

}  // namespace rankfit
