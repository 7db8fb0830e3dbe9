#pragma once

#include <span>

#include "core/stretch.hpp"

namespace rankfit {

/// The flows between pairs of ranks that hardly talk in the sample, as in a short phase that no stretch has
/// met. None if they have under a hundredth of the bytes.
Traffic unsampled_part(const Traffic& traffic, std::span<const Stretch> sample);

}  // namespace rankfit
