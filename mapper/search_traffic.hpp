#pragma once

#include <optional>

#include "mapper/mapper.hpp"

namespace rankfit {

/// The heuristics need traffic that stays as it is while they move ranks. This is it, where the request's own
/// will not do; each result is then judged by the real traffic.
std::optional<Traffic> traffic_for_search(const MapRequest& request);

}  // namespace rankfit
