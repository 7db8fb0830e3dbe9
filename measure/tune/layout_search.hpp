#pragma once

#include <cmath>
#include <functional>

#include "measure/trial/timed_run.hpp"
#include "measure/tune/standings.hpp"

namespace rankfit {

/// What came of being asked to run a layout.
struct LayoutRun {
  TimedRun run{};
  /// An earlier entry that would be launched in just the same way, so that nothing was run.
  std::optional<std::size_t> same_as{};
  std::optional<RankLayout> seen_layout{};  // of the job as typed
  bool lacks_threads = false;               // the program has started none, though the layout has them
  double peak_memory_bytes = 0;
};

struct SearchLimits {
  std::uint32_t most_runs = 6;   // of one layout
  bool has_timer = false;        // so the wall time says less about a run that is still going
  double node_memory_bytes = 0;  // 0 if unknown
  std::function<double()> seconds_left = [] { return HUGE_VAL; };
};

/// Climbs from the job as typed towards its fastest layout, and then repeats the closest rivals.
class LayoutSearch {
 public:
  /// Runs an entry, and ends it after so many seconds.
  using Runner = std::function<LayoutRun(std::size_t entry, double limit)>;
  using Observer = std::function<void(std::size_t entry, const TimedRun& run)>;

  LayoutSearch(const LayoutSpace& layouts, const RankLayout& typed, SearchLimits limits);

  void play(const Runner& run, const Observer& after_run);

  LayoutSpace space;
  std::vector<TuneEntry> entries;  // the first is the job as typed
  int stopped_by = 0;              // a signal
  bool ran_out_of_time = false;

 private:
  struct Candidate {
    RankLayout layout;
    std::optional<std::size_t> parent;
  };

  std::vector<Candidate> candidates() const;
  bool is_promising(std::size_t entry, std::size_t leader) const;
  std::optional<double> memory_needed(const RankLayout& layout) const;
  bool fits(const RankLayout& layout) const;
  bool has_time_for(double runs);
  double limit_for(std::size_t entry) const;
  void explore(const Runner& run, const Observer& after_run);
  void attempt(std::size_t entry, const Runner& run, const Observer& after_run);

  SearchLimits limits_;
  bool has_dropped_first_ = false;  // of all runs, as a cold start
  std::vector<RankLayout> tried_;
  std::vector<std::optional<std::size_t>> parents_;  // of each entry: the one that it is a step from
};

}  // namespace rankfit
