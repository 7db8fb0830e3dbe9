#pragma once

#include <optional>
#include <string>

#include "profiler/format/profile.hpp"

namespace rankfit {

/// What the job took of its hosts. The sizes of a host are 0 if the profile lacks them.
struct NodeUse {
  std::string fullest_host;    // by its share of memory
  std::uint64_t memory_bytes;  // the peaks of its ranks, added up
  std::uint64_t host_memory_bytes;
  double busy_cores;  // these two are of the mean host
  double host_cores;
};

/// Nothing without the ranks' own records.
std::optional<NodeUse> node_use_of(const Profile& profile);

}  // namespace rankfit
