#pragma once

#include "heuristics/problem.hpp"
#include "heuristics/refine/time/flow_graph.hpp"
#include "model/time_model.hpp"

namespace rankfit {

/// A mapping problem whose objective is the predicted time.
struct TimeProblem {
  const Problem& problem;
  const TimeModel& model;  // of the problem's machine
  const FlowGraph& flows;
  double node_weight;                           // of a second of computing, against one of communication
  const std::vector<bool>& is_pinned;           // empty if no rank is
  std::span<const std::int64_t> memory_needs;   // of each rank; empty if unknown
  std::span<const std::int64_t> memory_limits;  // of each host
};

/// What placements are ranked by. Of two that take about the same time, that with less traffic on the way is
/// the safer, since the model may be wrong about which link is scarce.
double objective_value(double communication_seconds, double node_seconds, double cost, double baseline_cost);

/// Anneals with the time model: whole hosts trade their ranks, and single ranks swap. No host runs out of
/// memory by it, and pinned ranks stay. At a `heat` of 0.1 it keeps close to the start, and at 10 it may give
/// that up.
void refine_for_time(const TimeProblem& task, const Search& search, double heat, Placement& placement);

}  // namespace rankfit
