#pragma once

#include <vector>

#include "analysis/advice/advice.hpp"

namespace rankfit {

/// Threads wait for a lock, or take it needlessly.
void advise_on_locks(const RunData& run, std::vector<Advice>& advice);

/// The threads of a parallel region have unequal work.
void advise_on_regions(const RunData& run, std::vector<Advice>& advice);

}  // namespace rankfit
