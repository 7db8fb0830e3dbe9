#pragma once

#include <algorithm>
#include <span>
#include <utility>
#include <vector>

#include "core/mpi_library.hpp"
#include "profiler/format/events/rank_events.hpp"

namespace rankfit {

/// One rank's events in a stretch.
struct StretchEvents {
  static constexpr std::uint32_t no_item = UINT32_MAX;

  /// The events that this wait completes, as far as they are in the stretch.
  std::pair<std::size_t, std::size_t> completed_by(std::size_t wait) const {
    const auto first = static_cast<std::int64_t>(wait) - events[wait].number;
    return {std::max<std::int64_t>(0, first),
            std::max<std::int64_t>(0, first + static_cast<std::int64_t>(events[wait].amount))};
  }

  const RankEvents* record;
  std::span<const RankEvent> events;
  std::vector<std::uint32_t> items;  // for each event, its message or collective in the stretch
};

/// Adds a message for each send, and finds its receive.
void match_messages(std::span<StretchEvents> ranks, Stretch& stretch);

/// Adds the collectives that all their members have entered.
void match_collectives(std::span<StretchEvents> ranks, const MpiLibrary& library, Stretch& stretch);

}  // namespace rankfit
