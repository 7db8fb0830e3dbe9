#pragma once

#include <functional>
#include <string>

#include "heuristics/catalog.hpp"
#include "model/evaluation.hpp"
#include "model/prediction.hpp"

namespace rankfit {

enum class Objective { distance, time };

struct MapRequest {
  const Traffic& traffic;
  const Machine& machine;
  Placement baseline;  // what the launcher does by default
  Chain chain;
  Search search;
  int threads = 1;
  /// For a launcher that cannot be told everything: the placement that it would really make of one.
  std::function<Placement(const Placement&)> as_launched;
  /// Whether a host may get another number of ranks than it has in the baseline.
  bool may_pack = true;
  bool wants_lower_bound = false;
  std::vector<Rank> pinned{};                 // stay where the baseline has them
  std::vector<std::uint64_t> peak_memory{};   // of each rank, if it is known
  Objective objective = Objective::distance;  // time needs a machine without a distance matrix
  std::span<const RankLoad> loads{};
};

struct Mapping {
  std::string made_by;  // a chain of heuristics, or "default"
  Placement placement;
  Metrics metrics;
  /// No placement that the request allows costs less. It is the cost itself if that is proven to be optimal.
  WideCount lower_bound = 0;
  Metrics baseline_metrics{};
  /// Less than the cost if the launcher cannot be told the best placement that was found.
  WideCount cost_if_obeyed = 0;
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
