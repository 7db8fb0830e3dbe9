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
};

struct Mapping {
  std::string made_by;  // a chain of heuristics, or "default"
  Placement placement;
  Figures figures;
};

/// The placement is verified. That of `auto` never costs more than the baseline, and is the baseline on a
/// tie.
Mapping find_mapping(const MapRequest& request);

}  // namespace rankfit
