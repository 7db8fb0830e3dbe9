#pragma once

#include "heuristics/refine/time/time_search.hpp"
#include "mapper/pool.hpp"

namespace rankfit {

/// The bytes that a NIC sends in the time of one message's latency.
double bytes_per_message(const Machine& machine);

/// The same for ranks that share their host's NIC, but wait for their latencies at the same time.
double shared_bytes_per_message(const Machine& machine, std::uint32_t ranks);

/// For a job whose time is largely latency: a placement of low cost when each message counts as that many
/// bytes more. Nothing for any other job.
std::optional<Candidate> start_for_latency(const Problem& problem, const Search& search,
                                           const Candidate& baseline);

/// Refines the starts for time, in several independent runs. The first start gets the most.
std::vector<Candidate> run_time_portfolio(const TimeProblem& task, const Search& search,
                                          const std::vector<Candidate>& starts);

}  // namespace rankfit
