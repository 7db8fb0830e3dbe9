#pragma once

#include <cstdint>
#include <vector>

#include "core/traffic.hpp"
#include "topology/machine.hpp"

namespace rankfit {

/// What one placement costs, exactly. Messages of a rank to itself count for nothing.
struct Metrics {
  WideCount cost = 0;  // J
  WideCount bytes = 0;
  WideCount off_node_bytes = 0;
  std::vector<WideCount> bytes_by_level;  // between ranks whose smallest common group is of that level
  std::uint32_t hosts_used = 0;
  std::uint32_t most_ranks_on_a_host = 0;
  std::uint32_t most_ranks_on_a_memory_domain = 0;
};

/// Works from the traffic itself and shares no code with the heuristics, so that it can judge them.
/// Throws std::logic_error unless every rank has a slot of its own.
Metrics evaluate(const Traffic& given, const Machine& machine, const Placement& placement);

/// The most bytes that one host sends to the others and receives from them.
WideCount busiest_node_bytes(const Traffic& given, const Machine& machine, const Placement& placement);

}  // namespace rankfit
