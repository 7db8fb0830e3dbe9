#pragma once

#include <functional>

#include "measure/calibrate/message_benchmark.hpp"
#include "topology/machine_description.hpp"

namespace rankfit {

struct Calibration {
  std::size_t pairs = 0;              // of hosts or cores that were measured
  std::vector<std::string> outliers;  // each in a sentence
  std::vector<std::string> notes;
  std::vector<std::string> measured;  // the names of the speeds, innermost first
  bool has_inferred_network = false;
};

/// Measures the speeds of the description's hosts, which are those of the benchmark's ranks, and writes them
/// into it. If it has no network, it gets the one that the measurements show. `progress` is told of each
/// stage.
Calibration calibrate(MessageBenchmark& benchmark, MachineDescription& description,
                      const std::function<void(const std::string&)>& progress);

}  // namespace rankfit
