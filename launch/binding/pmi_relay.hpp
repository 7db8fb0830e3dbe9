#pragma once

namespace rankfit {

/// Makes this process another rank of a job that Hydra has started. Hydra's map of ranks to nodes is then
/// wrong, so a helper process on the way to Hydra hides it, and MPICH compares host names instead.
void renumber_for_hydra(unsigned rank);

}  // namespace rankfit
