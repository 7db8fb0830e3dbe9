#pragma once

#include "mapper/constraints/constraints.hpp"

namespace rankfit {

/// The ranks that share a host in the baseline move as one, in their order, to a host with like slots. Each
/// such set goes where `wanted` has its first rank, if it can.
Placement with_whole_hosts(const Machine& machine, const Constraints& constraints, const Placement& baseline,
                           const Placement& wanted);

}  // namespace rankfit
