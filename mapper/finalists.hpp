#pragma once

#include <array>
#include <span>
#include <tuple>

#include "mapper/mapper.hpp"
#include "model/prediction.hpp"

namespace rankfit {

/// Chooses among the few placements that a search for time ends with.
class FinalistRanking {
 public:
  FinalistRanking(const MapRequest& request, const TimeModel& model, const Mapping& baseline,
                  const Mapping& cheapest);

  /// What a second of computing counts for in the search, against one of communication.
  double node_weight() const { return run_.node_weight(before()); }

  /// The position of the best, and of the first on a tie.
  std::size_t best_of(std::span<const Mapping> finalists) const;

 private:
  /// Whether it overfills a host's memory, may do harm, or trusts the latencies too far; and then its time.
  using Key = std::tuple<bool, bool, bool, float>;

  const PredictedTime& before() const { return times_[0]; }
  Key key_of(const Mapping& mapping, double replayed_baseline) const;
  double objective_of(const PredictedTime& time, WideCount cost) const;

  const MapRequest& request_;
  const TimeModel& model_;
  const Mapping& baseline_;
  Placement cheapest_;
  std::array<PredictedTime, 2> times_;  // of the baseline, and of that
  BaselineRun run_;
  PredictedTime plain_;
  WideCount least_cost_ = ~WideCount{0};
};

}  // namespace rankfit
