#pragma once

#include <otf2/otf2.h>

#include <cstdint>
#include <optional>
#include <string_view>

namespace rankfit {

struct CollectiveEvent {
  OTF2_CollectiveOp kind;
  OTF2_CommRef communicator;
  std::uint32_t root;
  std::uint64_t sent;
  std::uint64_t received;
};

/// A call of a collective as a profile names it. `bytes` are those of one block, at a member other than the
/// root.
struct NamedCall {
  std::string_view name;
  std::uint64_t bytes;
};

/// Score-P sums a block for each member, or for each other one with MPI_IN_PLACE; EZTrace counts one.
std::optional<NamedCall> named(const CollectiveEvent& call, std::size_t size, bool is_summed);

}  // namespace rankfit
