#include "mapper/verdict.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "core/parameter.hpp"

namespace rankfit {
namespace {

constexpr double least_time_at_stake = 0.01;
constexpr double least_time_for_packing = 0.25;
constexpr std::string_view silence = "the ranks send each other nothing";
constexpr std::string_view waiting =
    "the job's time in MPI is mostly waiting for slower ranks, which no placement wins back";

Verdict by_cost(const Metrics& before, const Metrics& after, const Evidence& evidence) {
  if (before.bytes == 0) return {false, std::string(silence)};
  if (after.cost > before.cost) return {false, "this placement costs more"};
  if (after.cost == before.cost) return {false, "no cheaper placement was found"};
  const double gain = static_cast<double>(before.cost - after.cost) / static_cast<double>(before.cost);
  if (gain < least_gain) return {false, fmt::format("the cost falls by less than {:.0f}%", 100 * least_gain)};
  const std::optional<double> share =
      evidence.has_untimed_part ? std::nullopt : communicating_share(evidence.loads);
  if (share && *share * gain < least_time_at_stake)
    return {false, "the job spends too little time in MPI for the lower cost to matter"};
  if (share && after.most_ranks_on_a_host > before.most_ranks_on_a_host &&
      *share * gain < least_time_for_packing)
    return {false, "packing the ranks onto fewer hosts may slow the computation by more than it saves"};
  return {true, "the cost is clearly lower; time one run each way to confirm the gain"};
}

std::string why_no_gain(const Prediction& prediction, const Metrics& before) {
  const BaselineRun& run = prediction.run;
  const double usual = prediction.before.communication();
  if (usual == 0 && before.bytes == 0) return std::string(silence);
  if (prediction.is_bound_by_cpus && run.waiting_for_slower < run.total() / 2)
    return "the ranks waited for CPUs, and hardly for the network";
  if (run.io > std::max(run.total() / 4, run.communicating))
    return "the job loses its time to I/O, which no placement shortens";
  if (prediction.change.expected > 0) return "this placement is predicted to be slower";
  const bool waits_much = run.waiting_for_slower > 5 * least_time_at_stake * run.total();
  if (prediction.is_replayed && waits_much && run.waiting_for_slower > 10 * run.communicating)
    return std::string(waiting);
  if (prediction.after.communication() >= usual) return "no faster placement was found";
  if (prediction.after.communication() > (1 - least_gain) * usual)
    return fmt::format("the predicted communication time falls by less than {:.0f}%", 100 * least_gain);
  if (waits_much && run.waiting_for_slower > run.communicating) return std::string(waiting);
  if (prediction.is_replayed && prediction.change.ceiling < -5 * least_time_at_stake)
    return "a replay of the run shows no clear gain";
  return fmt::format("the job spends too little time on communication: it would gain less than {:.0f}%",
                     100 * least_time_at_stake);
}

Verdict by_time(const Prediction& prediction, const Metrics& before, const Metrics& after) {
  const PredictedChange& change = prediction.change;
  const bool has_gain = prediction.is_replayed ? change.expected < least_gain * change.ceiling
                                               : has_clear_gain(prediction.before, prediction.after);
  if (!has_gain || change.expected > -least_time_at_stake) return {false, why_no_gain(prediction, before)};
  // A network may be a hundred times slower than assumed, but a node's memory is not.
  const double network = prediction.before.network_seconds;
  if (!prediction.is_replayed && prediction.run.is_unexplained() && network > 0 &&
      prediction.after.network_seconds > (1 - least_gain) * network &&
      prediction.after.node_seconds() >= (1 - least_gain) * prediction.before.node_seconds())
    return {false, "the gain would be within the nodes, where the job's messages take next to no time"};
  // A gain within the error of a replay is worth having only if it is sure.
  const bool is_small = change.expected > -2 * least_time_at_stake;
  const bool is_in_doubt =
      prediction.is_replayed &&
      change.worst > (is_small            ? 0
                      : change.is_settled ? std::max(least_time_at_stake, -change.expected / 3)
                                          : least_time_at_stake);
  if (change.is_risky() || is_in_doubt) {
    return {false, after.most_ranks_on_a_memory_domain > before.most_ranks_on_a_memory_domain
                       ? "crowding the ranks may slow the computation by more than it saves"
                       : "it may lose as well as gain; 'rankfit calibrate' or 'rankfit trial' would tell"};
  }
  return {true, "it is predicted to be faster; 'rankfit trial' measures by how much"};
}

bool has_room_for_gain(const Metrics& before, const Evidence& evidence) {
  const Prediction* prediction = evidence.prediction;
  return before.bytes > 0 &&
         (prediction == nullptr ||
          (!prediction->is_bound_by_cpus && prediction->change.ceiling < -5 * least_time_at_stake));
}

}  // namespace

Verdict judge(const Metrics& before, const Metrics& after, const Evidence& evidence) {
  if (evidence.missing_ranks > 0) {
    return {false,
            fmt::format("the profile lacks the traffic of {} ranks, or most of it", evidence.missing_ranks)};
  }
  Verdict verdict = evidence.prediction != nullptr ? by_time(*evidence.prediction, before, after)
                                                   : by_cost(before, after, evidence);
  if (!verdict.use_it && evidence.was_cut_short && has_room_for_gain(before, evidence))
    return {false, "the search ran out of time before it found a faster placement", true};
  if (!verdict.use_it) return verdict;
  if (const double busy = cores_kept_busy(evidence.loads); busy > 1.25 * evidence.cores_per_rank) {
    return {false,
            fmt::format("a rank kept {:.1f} cores busy, and this placement gives it {}; map again with {}",
                        busy, evidence.cores_per_rank, Parameter::cores_per_rank)};
  }
  // The time model weighs crowding where it knows the ranks' work.
  const bool has_weighed_it = evidence.prediction != nullptr && evidence.prediction->run.is_measured;
  if (!has_weighed_it && after.most_ranks_on_a_memory_domain > before.most_ranks_on_a_memory_domain &&
      after.off_node_bytes >= before.off_node_bytes) {
    return {false, "the gain is within nodes, and comes from crowding ranks onto less memory bandwidth"};
  }
  return verdict;
}

}  // namespace rankfit
