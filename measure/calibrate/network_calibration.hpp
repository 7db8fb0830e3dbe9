#pragma once

#include "measure/calibrate/calibration.hpp"

namespace rankfit {

/// Measures the NICs and each kind of link of a machine with several hosts, and finds the hosts that lag.
void calibrate_network(MessageBenchmark& benchmark, const Machine& machine, Speeds& speeds,
                       Calibration& result);

}  // namespace rankfit
