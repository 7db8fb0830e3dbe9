#pragma once

#include <chrono>
#include <functional>

#include "measure/trial/speedup.hpp"
#include "measure/trial/timed_run.hpp"

namespace rankfit {

/// The runs of one placement.
struct TrialEntry {
  std::string name;
  Times times{};
  std::vector<std::string> failures{};
  std::optional<Speedup> speedup{};
  std::optional<double> predicted_speedup{};
};

struct TrialBudget {
  std::uint32_t rounds;
  std::optional<std::chrono::steady_clock::time_point> deadline;
};

/// The default, which is the first entry, against some placements.
struct Trial {
  enum class Outcome {
    winner,        ///< One is significantly faster, and has never failed.
    keep_default,  ///< The first is slower or has failed, or none can be faster by enough to matter.
    undecided,
  };

  using Clock = std::chrono::steady_clock;
  /// Runs an entry in a round, and ends it at the deadline.
  using Runner =
      std::function<TimedRun(std::size_t entry, std::uint32_t round, std::optional<Clock::time_point>)>;
  using Observer = std::function<void(const TrialEntry& entry, std::uint32_t round, const TimedRun& run)>;

  /// Each round runs every entry once, in the opposite order to the round before. It ends early if the next
  /// would not fit, or if there is nothing left to compare. `after_round` may save the results so far.
  void play(const TrialBudget& budget, const Runner& run, const Observer& after_run,
            const std::function<void()>& after_round);

  /// Those of an entry's times that its speed-up rests on, or for the default the leader's: a round counts if
  /// both have a time, unless the default's was a cold start. If no round does, all its times.
  Times counted_times(std::size_t entry) const;

  std::vector<TrialEntry> entries;
  Outcome outcome = Outcome::undecided;
  std::size_t leader = 1;  // the winner, or else the first placement
  int stopped_by = 0;      // a signal
  bool ran_out_of_time = false;

 private:
  TimedRun attempt(const Runner& run, std::size_t entry, std::uint32_t round, const TrialBudget& budget);
  void decide();

  std::optional<Clock::duration> longest_default_;
};

}  // namespace rankfit
