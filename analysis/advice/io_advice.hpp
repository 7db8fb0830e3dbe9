#pragma once

#include "analysis/advice/advice.hpp"

namespace rankfit {

/// One rank that does all the I/O, synchronous writes, tiny calls, storms of opens, and sheer volume.
void advise_on_io(const RunData& run, std::vector<Advice>& advice);

/// The rank that is longest in I/O, if that is well above the mean.
const RankLoad* rank_late_from_io(const RunData& run);

/// The rank that has nearly all of the job's time in I/O, if one of several has.
const RankLoad* only_rank_with_io(const RunData& run);

}  // namespace rankfit
