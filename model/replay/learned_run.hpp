#pragma once

#include <memory>
#include <optional>
#include <span>

#include "core/rank_load.hpp"
#include "model/replay/speed_fit.hpp"
#include "model/turns.hpp"

namespace rankfit {

/// Changes of the run time, as shares of it: -0.5 is twice as fast.
struct ReplayedChange {
  double expected;
  double best;
  double worst;
  bool is_settled;       // the explanations of the recorded run agree on it
  double baseline_time;  // as a share of the recorded time
};

/// The same, without a change of placement.
struct WhatIfs {
  double network_twice_as_fast;
  double perfect_balance;
};

/// Whether a sample shows what its run spent its time on, and what it waited for.
bool stands_for_run(const RunSample& sample, std::span<const RankLoad> loads);

/// Later runs of the same job, as shares of the recorded time.
struct LaterRuns {
  std::vector<double> as_typed;
  std::vector<double> mapped;
};

/// A recorded run with the speeds that explain it, ready to be replayed under other placements.
class LearnedRun {
 public:
  /// Learns the speeds that the machine does not give.
  LearnedRun(std::shared_ptr<const RunSample> sample, Placed recorded, CpuSupply cpus);

  /// For a run that was recorded elsewhere: the machine's speeds are taken as they are.
  LearnedRun(std::shared_ptr<const RunSample> sample, const Machine& machine);

  /// Has the quick model time the part of the whole run's traffic that the sample lacks.
  void add_unsampled(const Traffic& traffic, double run_seconds);

  /// For a run on other hosts, whose switches are unknown: it may not have tried the links between them.
  void doubt_the_switches();

  bool has_fitted_speeds() const { return has_fitted_speeds_; }
  const Turns& turns() const { return turns_; }

  /// The same run at the speeds that also explain the later ones, which had these two placements.
  LearnedRun corrected(const LaterRuns& later, Placed as_typed, Placed mapped) const;

  /// The time on an ideal network, as a share of the recorded time.
  double ideal_time() const { return ideal_time_; }

  /// The ranks mostly queued for CPUs, so time that their messages save would go to that queue.
  bool is_bound_by_cpus() const { return is_bound_by_cpus_; }

  /// Whether the run waited enough for its messages, and the replay explains enough of that, for the learned
  /// speeds to guide a search.
  bool can_guide_search() const;

  /// The machine's own, and the learned ones in the place of its defaults.
  Speeds speeds_of(const Machine& machine) const;

  /// By the best explanation alone, as a share of the recorded time.
  double time_of(Placed placed) const;

  ReplayedChange change(Placed baseline, Placed other) const;
  WhatIfs what_ifs(Placed placed, std::span<const RankLoad> loads) const;

 private:
  void learn_turns(const Machine& machine);

  /// As a share of the recorded time.
  double unsampled_time(Placed placed) const;
  /// How much of the recorded communication time the replay accounts for, from 0 to 1.
  double explained_share(const Explanation& explanation) const;

  /// A replayed time, with what the replay leaves unexplained. `follows` is the share of that rest which
  /// changes as the explained communication does.
  double with_rest(const Explanation& explanation, double replayed, double follows) const;
  double with_rest(const Explanation& explanation, double replayed) const;

  std::shared_ptr<const RunSample> sample_;
  double ideal_time_;
  double usual_time_ = 1;        // of a run as typed
  bool is_rest_fixed_ = false;   // mapped runs have shown what follows the placement
  double relative_error_ = 0.1;  // of a change, from the replay's simplifications
  double measuring_error_ = 0;   // of those runs
  bool has_fitted_speeds_ = false;
  bool is_bound_by_cpus_ = false;
  std::vector<Explanation> explanations_;
  Turns turns_;
  Traffic unsampled_;
  double run_seconds_ = 1;
};

}  // namespace rankfit
