#pragma once

#include <compare>
#include <cstdint>
#include <vector>

namespace rankfit {

/// A number that cannot be passed where a number of another kind is meant.
template <class Tag>
struct Id {
  constexpr Id() = default;
  constexpr explicit Id(std::uint32_t number) : value(number) {}
  auto operator<=>(const Id&) const = default;

  std::uint32_t value = 0;
};

using Rank = Id<struct RankTag>;    ///< A process of MPI_COMM_WORLD.
using Slot = Id<struct SlotTag>;    ///< A place for one rank, numbered along the machine's tree.
using OsCpu = Id<struct OsCpuTag>;  ///< The kernel's number of a hardware thread.

/// Entry r is the slot of rank r.
using Placement = std::vector<Slot>;

/// Sums of bytes times distances outgrow 64 bits.
using WideCount = unsigned __int128;

inline constexpr std::uint32_t max_ranks = 1U << 24;

}  // namespace rankfit
