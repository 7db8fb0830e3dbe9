#pragma once

#include "analysis/advice/advice.hpp"

namespace rankfit {

/// Whether there is enough of it to account for the time in communication, even on a slow network.
bool does_traffic_explain(const RunData& run);

/// Whether a message is so small, on average, that starting it takes longer than moving its bytes.
bool is_bound_by_latency(const RunData& run);

/// Whether that much time in MPI is mostly a wait for partners that have no CPU, which is no fault of the
/// program's.
bool is_from_queues(const RunData& run, double seconds);

/// That of the mean rank's main thread, which was ready to run.
double seconds_without_cpu(const RunData& run);

/// Of a job that did not finish: the rank that ended first, if most of the waiting came after that.
const RankLoad* rank_that_ended_early(const RunData& run);

/// For the time in communication; and for that of waiting ranks, idle threads and queues for a CPU, as far as
/// the advice so far leaves it unexplained.
void advise_on_losses(const RunData& run, std::vector<Advice>& advice);

}  // namespace rankfit
