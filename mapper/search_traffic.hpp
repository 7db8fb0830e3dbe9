#pragma once

#include <optional>

#include "mapper/mapper.hpp"

namespace rankfit {

/// Traffic for the heuristics, where the request's own will not do: they need traffic that stays as it is
/// while they move ranks, and that is not too much. Each result is then judged by the real traffic.
struct SearchTraffic {
  Traffic traffic;
  bool is_part_of_real;  // and so a lower bound for it holds
};

std::optional<SearchTraffic> traffic_for_search(const MapRequest& request);

}  // namespace rankfit
