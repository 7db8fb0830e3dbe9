#pragma once

#include <optional>
#include <string>

#include "core/matrix/entries.hpp"

namespace rankfit {

/// The anchor file of the OTF2 trace that the path names, by that file or by its folder.
std::optional<std::string> otf2_anchor(const std::string& path);

/// The MPI traffic in a trace of Score-P or EZTrace, with the collectives expanded.
MatrixFile read_otf2_traffic(const std::string& anchor);

}  // namespace rankfit
