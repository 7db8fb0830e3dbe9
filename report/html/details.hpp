#pragma once

#include <nlohmann/json.hpp>

#include <cmath>

#include "analysis/run_data.hpp"
#include "topology/machine.hpp"

// The data of a report's plots. Each part is bounded, so that a page stays small. web/types.d.ts describes
// them.
namespace rankfit {

using PageData = nlohmann::ordered_json;

struct TwoPlacements {
  const Machine& machine;
  const Placement& baseline;
  const Placement& mapped;
};

/// `placements` is null if the job was not mapped. `pattern` is that of the run's whole traffic.
PageData matrix_details(const RunData& run, const std::string& pattern, const TwoPlacements* placements);
PageData layout_details(const Traffic& traffic, const TwoPlacements& placements);
PageData gpu_link_details(const Traffic& traffic, const TwoPlacements& placements);
PageData rank_details(const RunData& run);
PageData call_tree_details(const RunData& run);
PageData timeline_details(const RunData& run);
PageData hang_details(const RunData& run);

/// To so many significant digits, which compress better than all.
inline PageData brief(double value, int digits = 4) {
  if (!(value > 0)) return 0;
  const double places = digits - 1 - std::floor(std::log10(value));
  const double scale = std::pow(10, std::abs(places));
  const double rounded = places > 0 ? std::round(value * scale) / scale : std::round(value / scale) * scale;
  return rounded == std::floor(rounded) && rounded < 1e15 ? PageData(static_cast<std::uint64_t>(rounded))
                                                          : PageData(rounded);
}

}  // namespace rankfit
