#pragma once

#include <optional>
#include <span>

#include "core/rank_load.hpp"
#include "model/predicted_time.hpp"
#include "model/replay/learned_run.hpp"

namespace rankfit {

/// Nothing unless every rank has a load. Ranks that differ by no more than noise get the same work.
std::vector<RankWork> work_of(std::span<const RankLoad> loads, std::uint32_t ranks, const Speeds& speeds);

/// The run under the default placement, in seconds. It ties the model's times to the profile's.
struct BaselineRun {
  /// Without loads, the run is taken to be its communication alone. `ideal_time` is a replay's, as a share
  /// of the run.
  BaselineRun(std::span<const RankLoad> loads, const PredictedTime& baseline,
              std::optional<double> ideal_time);

  bool is_measured = false;
  bool is_from_faster_links = false;  // the profiled run was shorter than this machine's links allow
  double computing = 0;               // on the critical path; without a replay, the slowest rank's
  double io = 0;                      // on that path too; no placement changes it
  double communicating = 0;           // the rest of the run
  double waiting_for_slower = 0;      // of the mean rank, while others compute
  double modelled = 0;                // the part of `communicating` that the model accounts for
  double movable = 0;                 // the part that is expected to follow the model's time

  double in_doubt = 0;  // of both `computing` and `communicating`, since waits for NCCL look like computing

  double total() const { return computing + io + communicating - in_doubt; }
  bool has_ceiling() const { return is_measured && in_doubt == 0; }

  /// The model accounts for less than a hundredth of the measured communication.
  bool is_unexplained() const { return is_measured && 100 * modelled < communicating; }

  /// What a second of computing counts for, against one of the model's communication.
  double node_weight(const PredictedTime& baseline) const;
};

/// Changes of the run time, as shares of it: -0.5 is twice as fast.
struct PredictedChange {
  double expected = 0;
  double best = 0;
  double worst = 0;
  double ceiling = 0;  // if communication were free

  bool is_settled = true;  // or else `expected` only serves the verdict, and is not shown

  std::optional<double> speedup() const {
    return is_settled ? std::optional(1 / (1 + expected)) : std::nullopt;
  }
  /// It may lose more than it is expected to gain. Sums in another order differ in their last digits.
  bool is_risky() const { return worst > 1e-9 - expected; }
};

/// Whether communication or computing falls by more than the model's own error.
bool has_clear_gain(const PredictedTime& before, const PredictedTime& after);
inline constexpr double least_gain = 0.02;

/// By the quick model alone.
PredictedChange predicted_change(const BaselineRun& run, const PredictedTime& before,
                                 const PredictedTime& after);

/// What comes of slower or more crowded cores: as a share of the computing, and as one of the run time.
double computing_change(const PredictedTime& before, const PredictedTime& after);
double node_change(const BaselineRun& run, const PredictedTime& before, const PredictedTime& after);

/// One link, with its bytes under the default placement and under another.
struct Bottleneck {
  std::string name;
  double bytes_before;
  double bytes_after;
};

/// All that the model says of a placement, against the default.
struct Prediction {
  PredictedTime before;
  PredictedTime after;
  BaselineRun run;
  PredictedChange change;
  std::vector<Bottleneck> bottlenecks;  // the default's busiest link, and the placement's if that is another
  bool is_replayed = false;
  bool has_given_rates = false;
  bool is_bound_by_cpus = false;
  bool has_learned_rates = false;
  std::optional<Bottleneck> other_bottleneck{};  // of the default, in another turn than its busiest link
};

/// Whether the machine has links whose time can be predicted.
inline bool can_predict_on(const Machine& machine) { return !machine.physical_levels().empty(); }

/// With a `learned` run, the change is that of its replay, and the quick model's times are at its speeds.
Prediction predict(const Traffic& traffic, std::span<const RankLoad> loads, Placed baseline, Placed other,
                   const LearnedRun* learned = nullptr);

/// "run time -52% to -38%"; for an input without times, that of the communication.
std::string change_text(const Prediction& prediction);

}  // namespace rankfit
