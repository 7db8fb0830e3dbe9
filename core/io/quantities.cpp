#include "core/io/quantities.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cmath>

namespace rankfit {

std::string with_separators(WideCount number) {
  std::string text = fmt::format("{}", number);
  for (std::size_t end = text.size(); end > 3; end -= 3) text.insert(end - 3, ",");
  return text;
}

std::string byte_size(WideCount bytes) {
  constexpr std::array units{"B", "kB", "MB", "GB", "TB", "PB", "EB"};
  auto value = static_cast<double>(bytes);
  std::size_t unit = 0;
  for (; value >= 999.95 && unit + 1 < units.size(); ++unit) value /= 1000;
  return fmt::format("{:.{}f} {}", value, unit == 0 ? 0 : 1, units[unit]);
}

std::string change(WideCount before, WideCount after) {
  if (before == 0) return "";
  if (after == before) return "same";
  const double percent = 100 * (static_cast<double>(after) / static_cast<double>(before) - 1);
  // Rounding must not claim that nothing has changed, or that nothing is left.
  if (std::abs(percent) < 0.05) return after > before ? "<0.1% more" : "<0.1% less";
  return fmt::format("{:+.1f}%", std::max(percent, after == 0 ? -100 : -99.9));
}

std::string percent(double share) {
  if (std::abs(share) < 0.0005) return "0%";
  return fmt::format("{:+.{}f}%", 100 * share, std::abs(share) < 0.1 || share < -0.99 ? 1 : 0);
}

}  // namespace rankfit
