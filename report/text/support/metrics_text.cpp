#include "report/text/support/metrics_text.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>

#include "core/parameter.hpp"

namespace rankfit {

std::string labelled(std::string_view label, std::string_view text) {
  return fmt::format("{:<16}{}\n", label, text);
}

bool is_telling_bound(WideCount lower_bound, WideCount cost) { return 2 * lower_bound >= cost; }

std::string gap(WideCount lower_bound, WideCount cost) {
  if (lower_bound == cost) return "gap 0%: proven optimal";
  const double share = static_cast<double>(cost - lower_bound) / static_cast<double>(cost);
  return fmt::format("gap {:.1f}%: at most that is left to gain", std::ceil(1000 * share) / 10);
}

}  // namespace rankfit
