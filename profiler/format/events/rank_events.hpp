#pragma once

#include <cstdint>
#include <optional>
#include <string_view>
#include <vector>

#include "core/ids.hpp"
#include "core/stretch.hpp"
#include "profiler/format/collectives/algorithm_choice.hpp"
#include "profiler/format/schema.hpp"

namespace rankfit {

/// Of a collective in a replay, so that its sums cannot overflow.
inline constexpr std::uint64_t largest_block = std::uint64_t{1} << 48;

/// What an MPI call did, as one rank has recorded it. docs/profile-format.md says which kind has which
/// fields.
struct RankEvent {
  schema::EventKind kind;
  bool is_selected = true;  // by its phase
  std::int8_t lane = 0;
  Stretch::Collective::Shape shape{};
  std::int32_t peer = 0;     // or the root's position
  std::uint32_t number = 0;  // of a wait: how many events back the first is that it completes
  std::uint32_t communicator = 0;
  std::uint32_t members = 0;
  std::uint32_t position = 0;
  const Operation* operation = nullptr;  // null for a collective whose blocks follow it
  std::uint64_t amount = 0;
  std::int64_t time = 0;  // of day, in nanoseconds
  std::int64_t computing_ns = 0;
};

/// By the name of a collective, such as "bcast".
inline Stretch::Collective::Shape shape_of(std::string_view name) {
  using Shape = Stretch::Collective::Shape;
  if (name == "bcast" || name.starts_with("scatter")) return Shape::from_root;
  return name == "reduce" || name.starts_with("gather") ? Shape::to_root : Shape::all;
}

/// All that a rank did in a span of time.
struct RankEvents {
  Rank rank;
  std::int64_t begin;
  std::optional<std::int64_t> end;  // nothing at the end of the run
  bool is_from_start;
  bool has_wildcards;  // so the numbers of its receives say nothing
  std::vector<RankEvent> events{};
};

}  // namespace rankfit
