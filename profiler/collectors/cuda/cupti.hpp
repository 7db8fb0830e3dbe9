#pragma once

#include "profiler/collectors/cuda/cupti_types.hpp"

namespace rankfit::collectors::cuda {

/// Null until `load_cupti` has returned.
inline constinit cupti::Functions library{};

/// Both throw a std::runtime_error that tells the user why not.
void load_cupti();
void require(cupti::Result result);

}  // namespace rankfit::collectors::cuda
