#pragma once

#include <functional>
#include <string>

#include "launch/profiling/runtimes.hpp"
#include "measure/calibrate/calibration.hpp"
#include "planner/options.hpp"

namespace rankfit {

struct CalibratedMachine {
  MachineDescription description;
  Calibration result;
};

/// Starts the link probe with a launch line that has no program, and measures the hosts that it runs on.
/// Without a library, it is that of the launcher; for srun and the like, that of the mpirun on the PATH.
CalibratedMachine calibrate_by_launch(Command launch, const Runtime* library, const MachineOptions& machine,
                                      const std::function<void(const std::string&)>& progress);

}  // namespace rankfit
