#pragma once

#include "measure/calibrate/calibration.hpp"

namespace rankfit {

/// Measures between the cores and between the sockets of the host that has the most ranks, and binds them for
/// it.
void calibrate_node(MessageBenchmark& benchmark, const Machine& machine, Speeds& speeds, Calibration& result);

}  // namespace rankfit
