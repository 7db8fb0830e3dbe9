#pragma once

#include "analysis/run_data.hpp"

namespace rankfit {

/// Gives each sample its share of the run. Calls of MPI and of I/O are timed, so their samples only share out
/// those times, and all others share out the rest. A table of samples then agrees with one of calls.
void share_out_samples(RunData& run);

}  // namespace rankfit
