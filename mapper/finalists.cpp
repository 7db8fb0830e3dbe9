#include "mapper/finalists.hpp"

#include <algorithm>

#include "core/parallel.hpp"
#include "heuristics/refine/time/time_search.hpp"

namespace rankfit {
namespace {

BaselineRun recorded_run(const MapRequest& request, const PredictedTime& baseline) {
  std::optional<double> ideal_time;
  if (request.replay) ideal_time = request.replay->ideal_time;
  return {request.loads, baseline, ideal_time};
}

}  // namespace

FinalistRanking::FinalistRanking(const MapRequest& request, const TimeModel& model, const Mapping& baseline,
                                 const Mapping& cheapest)
    : request_(request),
      model_(model),
      baseline_(baseline),
      cheapest_(cheapest.placement),
      times_(predicted_times(request.traffic, model, baseline.placement, model, cheapest_)),
      run_(recorded_run(request, before())) {
  // Where the assumed speeds explain next to nothing of the run, a latency is no reason to send more bytes.
  plain_ = run_.is_unexplained() ? times_[1] : before();
  if (has_clear_gain(before(), plain_)) least_cost_ = cheapest.metrics.cost;
}

std::size_t FinalistRanking::best_of(std::span<const Mapping> finalists) const {
  const double replayed_baseline = request_.replay ? request_.replay->time_of(baseline_.placement) : 0;
  std::vector<Key> keys(finalists.size());
  parallel_for(finalists.size(), [&](std::size_t i) { keys[i] = key_of(finalists[i], replayed_baseline); });
  return std::ranges::min_element(keys) - keys.begin();
}

double FinalistRanking::objective_of(const PredictedTime& time, WideCount cost) const {
  return objective_value(time.communication(),
                         node_weight() * (time.node_seconds() - before().node_seconds()),
                         static_cast<double>(cost), static_cast<double>(baseline_.metrics.cost));
}

FinalistRanking::Key FinalistRanking::key_of(const Mapping& mapping, double replayed_baseline) const {
  const PredictedTime time = mapping.placement == baseline_.placement ? before()
                             : mapping.placement == cheapest_
                                 ? times_[1]
                                 : predicted_time(request_.traffic, model_, mapping.placement);
  const double objective = objective_of(time, mapping.metrics.cost);
  // Other loads on the links, for no clear gain, can only do harm where the model is wrong.
  const bool shifts_traffic = time.link_bytes != before().link_bytes && request_.machine.hosts().size() > 1;
  if (replayed_baseline <= 0) {
    return {!mapping.fits_memory,
            (shifts_traffic && !has_clear_gain(before(), time)) ||
                predicted_change(run_, before(), time).is_risky(),
            mapping.metrics.cost > least_cost_ && time.link_seconds > plain_.link_seconds,
            static_cast<float>(objective)};
  }
  // A replay varies a little with the order of messages, so the quick model decides between close rivals.
  constexpr double quick_model_weight = 0.1;
  const double replayed = mapping.placement == baseline_.placement
                              ? replayed_baseline
                              : request_.replay->time_of(mapping.placement);
  const double change = replayed / replayed_baseline - 1 + node_change(run_, before(), time);
  const double usual = objective_of(before(), baseline_.metrics.cost);
  const double at_stake = std::max(0.0, 1 - request_.replay->ideal_time / replayed_baseline);
  const bool has_gain = change < -least_gain * at_stake;
  return {!mapping.fits_memory, change > 0 || (shifts_traffic && !has_gain), false,
          static_cast<float>(change + (usual > 0 ? quick_model_weight * at_stake * objective / usual : 0))};
}

}  // namespace rankfit
