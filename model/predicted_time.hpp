#pragma once

#include <array>
#include <vector>

#include "model/time_model.hpp"

namespace rankfit {

/// What the time model says of one placement, in seconds at the machine's speeds.
struct PredictedTime {
  double own_seconds = 0;      // the slowest rank's latencies and copies
  double link_seconds = 0;     // the busiest link's bytes over its bandwidth, in each turn
  double compute_seconds = 0;  // of the slowest rank
  double memory_seconds = 0;   // of the busiest way to memory

  /// In place of `link_seconds`: if the links whose bandwidth is a guess hold nothing up, and if the kinds
  /// of link are busy one after the other.
  double least_link_seconds = 0;
  double most_link_seconds = 0;

  double network_seconds = 0;  // the same as the latter, without the buses within the hosts

  bool has_rates = false;         // or else the speeds are defaults, and only their ratios count
  bool has_untimed_part = false;  // so the time in MPI is not all of the communication
  std::vector<double> link_bytes;
  std::uint32_t busiest_link = 0;

  struct TurnPeak {
    std::uint32_t link;
    double seconds;
  };
  std::vector<TurnPeak> turn_peaks;  // the busiest link of each turn

  double communication() const { return own_seconds + link_seconds; }
  double node_seconds() const { return compute_seconds + memory_seconds; }
};

/// Whether the machine has a bandwidth of its own for what its ranks' messages mostly take.
bool gives_rates(const LinkMap& map, const Machine& machine);

/// Works from the whole traffic, without the search's sampling and its incremental updates.
PredictedTime predicted_time(const Traffic& traffic, const TimeModel& model, const Placement& placement);

/// Of two placements at once; and only once, if they are the same under one model.
std::array<PredictedTime, 2> predicted_times(const Traffic& traffic, const TimeModel& first_model,
                                             const Placement& first, const TimeModel& second_model,
                                             const Placement& second);

}  // namespace rankfit
