#pragma once

#include <iosfwd>

#include "analysis/gpu_groups.hpp"

namespace rankfit {

/// "at work for 61.0% of the run, and idle for 39.0%".
std::string gpu_use_text(const GpuSummary& summary);

/// The kernels, the copies and the idle time; in full, also the kernels by line, and the waits.
void write_gpu_tables(std::ostream& out, const RunData& run, const GpuSummary& summary, std::size_t most_rows,
                      bool is_full);

}  // namespace rankfit
