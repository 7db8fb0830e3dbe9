#pragma once

#include <functional>
#include <string>

#include "heuristics/catalog.hpp"
#include "mapper/evaluation.hpp"

namespace rankfit {

struct MapRequest {
  const Traffic& traffic;
  const Machine& machine;
  Placement baseline;  // what the launcher does by default
  Chain chain;
  Search search;
  int threads = 1;
  /// For a launcher that cannot be told everything: the placement that it would really make of one.
  std::function<Placement(const Placement&)> as_launched;
  /// Whether a host may get more ranks than any has in the baseline.
  bool may_pack = true;
  bool wants_lower_bound = false;
};

struct Mapping {
  std::string made_by;  // a chain of heuristics, or "default"
  Placement placement;
  Figures figures;
  /// No placement that the request allows costs less. It is the cost itself if that is proven to be optimal.
  WideCount lower_bound = 0;
  Figures baseline_figures{};
  /// Less than the cost if the launcher cannot be told the best placement that was found.
  WideCount cost_if_obeyed = 0;
  bool was_cut_short = false;  // by the time limit, or by the effort in an exact search
};

/// The placement is verified. That of `auto` never costs more than the baseline, and is the baseline on a
/// tie. Throws InputError if the problem is too large for a step of the chain.
Mapping find_mapping(const MapRequest& request);

}  // namespace rankfit
