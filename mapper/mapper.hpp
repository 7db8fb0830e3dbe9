#pragma once

#include <functional>
#include <optional>
#include <string>

#include "core/rank_load.hpp"
#include "heuristics/catalog.hpp"
#include "mapper/constraints/constraints.hpp"
#include "model/evaluation.hpp"
#include "model/turns.hpp"

namespace rankfit {

enum class Objective { distance, time };

/// A replay of the recorded run, which chooses among the finalists of a search for time. Times are shares of
/// the recorded time.
struct ReplayJudge {
  std::function<double(const Placement&)> time_of;
  double ideal_time;
  const Turns* turns;
};

struct MapRequest {
  const Traffic& traffic;
  const Machine& machine;
  Placement baseline;  // what the launcher does by default
  Chain chain;
  Search search;
  int threads = 1;
  Constraints constraints{};
  bool wants_lower_bound = false;
  Objective objective = Objective::distance;  // time needs a machine with links
  std::span<const RankLoad> loads{};
  std::optional<ReplayJudge> replay{};
};

struct Mapping {
  std::string made_by;  // a chain of heuristics, or "default"
  Placement placement;
  Metrics metrics;
  /// No placement that the request allows costs less. It is the cost itself if that is proven to be optimal.
  WideCount lower_bound = 0;
  Metrics baseline_metrics{};
  /// Less than the cost if the order of each host's ranks is constrained, and another order would be cheaper.
  WideCount cost_in_free_order = 0;
  bool was_cut_short = false;  // by the time limit, or by the effort in an exact search
  bool baseline_fits_memory = true;
  /// If no placement was found that does, it overfills no host more than the baseline.
  bool fits_memory = true;
};

/// The placement is verified. That of `auto` is never worse, by the objective, than a baseline that fits the
/// memory, and is the baseline on a tie. Throws InputError if the problem is too large for a step of the
/// chain.
Mapping find_mapping(const MapRequest& request);

}  // namespace rankfit
