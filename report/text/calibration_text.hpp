#pragma once

#include <string>

#include "measure/calibrate/calibration.hpp"

namespace rankfit {

std::string calibration_text(const Calibration& result, const MachineDescription& description);

}  // namespace rankfit
