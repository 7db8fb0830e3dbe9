#pragma once

#include <ostream>

#include "analysis/gpu_groups.hpp"
#include "report/report.hpp"

namespace rankfit {

/// The diagnosis, the split of the time, the efficiencies, the use of the nodes, the verdict and the notes.
void write_overview(std::ostream& out, const Report& report, const std::optional<GpuSummary>& gpus);

}  // namespace rankfit
