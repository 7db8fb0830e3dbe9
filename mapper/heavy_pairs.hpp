#pragma once

#include <optional>

#include "core/traffic.hpp"

namespace rankfit {

/// The traffic without its lightest pairs, if it has so many that a search would spend its time on them. A
/// message weighs as much as `message_bytes`.
std::optional<Traffic> heavy_pairs_of(const Traffic& traffic, double message_bytes);

}  // namespace rankfit
