#pragma once

#include <span>

#include "planner/identity/differences.hpp"
#include "planner/store/recordings.hpp"

namespace rankfit {

/// Whether the recordings show that a job with these differences from `anchor` has its traffic. That takes
/// three values of each differing aspect, the anchor's among them, which all gave the same traffic.
bool is_variant_of(const Recording& anchor, std::span<const Difference> changes,
                   std::span<const Recording> recordings);

}  // namespace rankfit
