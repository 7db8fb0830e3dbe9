#pragma once

#include <algorithm>
#include <cstdint>
#include <utility>
#include <vector>

#include "core/ids.hpp"

namespace rankfit {

/// Messages of one turn are under way together, and those of different turns one after the other, as when a
/// solver sends its request and later gets the reply. So each turn has a bottleneck, and their times add up.
using Turn = std::uint8_t;
inline constexpr std::size_t most_turns = 4;

/// What the order of a run's calls adds to its traffic.
struct Turns {
  /// Of all messages from one rank to another. Collectives, and pairs that are not listed, have the first
  /// turn.
  struct Timing {
    Turn turn = 0;
    float weight = 1;  // less if they travel while their receiver computes
  };
  using Entry = std::pair<std::pair<Rank, Rank>, Timing>;

  Timing of(Rank from, Rank to) const {
    const auto found = std::ranges::lower_bound(pairs, std::pair(from, to), {}, &Entry::first);
    return found != pairs.end() && found->first == std::pair(from, to) ? found->second : Timing{};
  }

  std::vector<Entry> pairs;  // in order
  std::size_t count = 1;
};

}  // namespace rankfit
