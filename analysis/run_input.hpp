#pragma once

#include <string>
#include <vector>

#include "analysis/run_data.hpp"
#include "core/matrix/entries.hpp"

namespace rankfit {

/// Reads all that a profile holds. Refuses a matrix.
RunData read_profiled_run(const std::string& path, Extras extras = {});

/// The same, or a matrix as a run that has nothing but traffic.
RunData read_run_or_matrix(const std::string& path, const MatrixOptions& options, Extras extras);

void require_collector(const RunData& run, const std::string& collector, const std::string& path);

/// The caveats, and what the collectors lack.
std::vector<std::string> notes_on_run(const RunData& run);

}  // namespace rankfit
