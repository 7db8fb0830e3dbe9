#pragma once

#include <optional>
#include <string>

#include "profiler/format/profile.hpp"

namespace rankfit {

/// The anchor file of the OTF2 trace that the path names, by that file or by its folder.
std::optional<std::string> otf2_anchor(const std::string& path);

/// The MPI traffic in a trace of Score-P or EZTrace, with the collectives expanded, and a sample of its
/// events.
Profile read_otf2_trace(const std::string& anchor);

}  // namespace rankfit
