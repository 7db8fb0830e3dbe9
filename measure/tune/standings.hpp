#pragma once

#include <optional>
#include <span>
#include <string>
#include <vector>

#include "measure/trial/speedup.hpp"
#include "measure/tune/layout_space.hpp"

namespace rankfit {

/// The runs of one layout.
struct TuneEntry {
  bool has_time() const { return !seconds.empty() && failure.empty(); }
  bool is_contender() const { return has_time() && !ended_after; }
  /// The geometric mean. There must be a run.
  double mean_seconds() const;

  RankLayout layout;
  std::vector<double> seconds{};
  double wall_seconds = 0;              // of its quickest launch
  std::optional<double> ended_after{};  // so much wall time, as it had clearly lost
  std::string failure{};
  std::string skip_reason{};     // why it was never run
  double peak_memory_bytes = 0;  // of its mean rank; 0 if unknown
};

/// What the runs so far say. The first entry is the job as typed. All layouts are taken to vary alike,
/// relative to their times, so that each repeat tells of the noise of all.
class Standings {
 public:
  explicit Standings(std::span<const TuneEntry> entries);

  /// The fastest so far; nothing if no layout has run to its end.
  std::optional<std::size_t> leader() const { return leader_; }

  /// Against the job as typed. The intervals of all layouts hold together, and so also that of the leader.
  std::optional<Speedup> speedup(std::size_t entry) const;

  /// Whether the runs leave it open that this one is as fast as the leader.
  bool is_tied(std::size_t entry) const;

  /// The leader if it is significantly faster than the job as typed, or seems so by enough to matter; and
  /// otherwise the job as typed.
  std::optional<std::size_t> choice() const;

  /// The one whose next run would tell the most; nothing if no run is worth its time.
  std::optional<std::size_t> next_repeat(std::size_t most_runs) const;

 private:
  double gap(std::size_t slower, std::size_t faster) const;
  double error_factor(std::size_t a, std::size_t b) const;
  std::optional<double> margin(std::size_t a, std::size_t b) const;

  std::span<const TuneEntry> entries_;
  std::optional<std::size_t> leader_;
  double squares_ = 0;  // of the logarithms, about the means of their layouts
  double freedom_ = 0;
  double comparisons_ = 0;
};

}  // namespace rankfit
