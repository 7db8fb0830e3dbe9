#include "cli/figures_text.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cmath>

namespace rankfit {
namespace {

std::string counted(std::size_t count, std::string_view noun) {
  return fmt::format("{} {}{}", count, noun, count == 1 ? "" : "s");
}

}  // namespace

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

std::string gap(WideCount lower_bound, WideCount cost) {
  if (lower_bound == cost) return "gap 0%: proven optimal";
  const double share = static_cast<double>(cost - lower_bound) / static_cast<double>(cost);
  return fmt::format("gap {:.1f}%: at most that is left to gain", std::ceil(1000 * share) / 10);
}

std::string describe_problem(std::uint32_t ranks, const Machine& machine) {
  if (machine.table() != nullptr)
    return fmt::format("{} on {}; distances from a matrix", counted(ranks, "rank"),
                       counted(machine.slots(), "slot"));
  std::vector<std::string> distances;
  for (const Level& level : machine.levels())
    distances.push_back(fmt::format("{} {}", level.name, level.distance));
  return fmt::format("{} on {} with {}; distances: {}", counted(ranks, "rank"),
                     counted(machine.hosts().size(), "host"), counted(machine.slots(), "slot"),
                     fmt::join(distances, ", "));
}

}  // namespace rankfit
