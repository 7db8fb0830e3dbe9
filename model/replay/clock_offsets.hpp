#pragma once

#include <span>
#include <vector>

#include "core/stretch.hpp"

namespace rankfit {

/// The seconds to add to each host's times, so that nothing arrives before it was sent. A clock that breaks
/// no such rule is left as it is.
std::vector<double> clock_offsets(const Stretch& stretch, std::span<const std::uint32_t> host_of);

}  // namespace rankfit
