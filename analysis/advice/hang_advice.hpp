#pragma once

#include <vector>

#include "analysis/advice/advice.hpp"

namespace rankfit {

/// No rank made progress for a while.
void advise_on_hang(const RunData& run, std::vector<Advice>& advice);

/// "rank 1 waits in MPI_Recv at a.c:9", of the smallest class of ranks.
std::string first_suspect_of_hang(const RunData& run);

}  // namespace rankfit
