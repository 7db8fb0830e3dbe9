#pragma once

#include "analysis/run_data.hpp"

namespace rankfit {

/// What the calls of one rank tell of its MPI-IO.
struct FileCalls {
  double seconds = 0;
  double request_seconds = 0;  // in waits and tests
  bool has_requests = false;
};

/// Adds to the ranks' I/O what their own totals lack: the MPI-IO of a profile without that field, waits for
/// its requests, and the time that a main thread sleeps while other threads read or write.
void add_hidden_io(RunData& run, const std::map<std::uint32_t, FileCalls>& calls);

}  // namespace rankfit
