#pragma once

#include "emitters/formats.hpp"

namespace rankfit {

/// For this folder alone. Other code goes through `formats()`, and so cannot come to depend on one launcher.
extern const Format openmpi_format, slurm_format, mpich_format, intel_format, cray_format, flux_format,
    plain_format, json_format;

}  // namespace rankfit
