#include "report/text/support/heat_map.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cmath>

#include "analysis/traffic_picture.hpp"
#include "core/io/quantities.hpp"
#include "core/process/environment.hpp"

namespace rankfit {
namespace {

constexpr std::uint32_t heat_map_lines = 8;
constexpr std::array shades{"░", "▒", "▓", "█"};
/// Of the 256 that terminals have: from violet over green to yellow, ever lighter.
constexpr std::array heat_colours{54, 61, 31, 36, 71, 113, 184, 226};

/// From 0 to `steps` - 1, over the range of the cells but at most four decades.
class LogScale {
 public:
  explicit LogScale(const std::vector<Amount>& cells) {
    for (const Amount& cell : cells) most = std::max(most, cell.bytes);
    least = most;
    for (const Amount& cell : cells) least = cell.bytes > 0 ? std::min(least, cell.bytes) : least;
    least = std::ceil(std::clamp(least, most / 1e4, most / 10));
  }

  std::size_t step_of(double bytes, std::size_t steps) const {
    const double share = most > least ? std::log(std::max(bytes, least) / least) / std::log(most / least) : 1;
    return std::min(steps - 1, static_cast<std::size_t>(share * static_cast<double>(steps)));
  }

  double least = 0;
  double most = 0;
};

/// Two cells, one above the other.
std::string half_blocks(const LogScale& scale, double upper, double lower) {
  const auto colour = [&](double bytes) { return heat_colours[scale.step_of(bytes, heat_colours.size())]; };
  if (upper > 0 && lower > 0)
    return fmt::format("\033[38;5;{};48;5;{}m▀\033[0m", colour(upper), colour(lower));
  if (upper == 0 && lower == 0) return " ";
  return fmt::format("\033[38;5;{}m{}\033[0m", colour(upper + lower), upper > 0 ? "▀" : "▄");
}

}  // namespace

bool may_use_colour() {
  return ::isatty(STDOUT_FILENO) == 1 && environment("NO_COLOR").empty() && environment("TERM") != "dumb";
}

HeatMap heat_map_of(const Traffic& traffic, bool has_colour) {
  // A letter is twice as high as wide. With colours it shows two cells, and without, half a one.
  const std::uint32_t side = std::min(traffic.ranks, (has_colour ? 2 : 1) * heat_map_lines);
  std::vector<Amount> cells = binned(traffic, side);
  // Cells that hold a rank more than others would make a pattern of their own.
  const auto first_rank = [&](std::size_t cell) { return (cell * traffic.ranks + side - 1) / side; };
  const auto stretch = [&](std::size_t cell) {
    return static_cast<double>(traffic.ranks) /
           static_cast<double>(side * (first_rank(cell + 1) - first_rank(cell)));
  };
  for (std::size_t i = 0; i < cells.size(); ++i) cells[i].bytes *= stretch(i / side) * stretch(i % side);
  const LogScale scale(cells);
  if (scale.most == 0) return {};
  const std::uint32_t dots = side * std::max(1U, std::min(4U, 2 * heat_map_lines / side) / 2 * 2);
  const auto bytes_at = [&](std::uint32_t y, std::uint32_t x) {
    return y < dots ? cells[y * side / dots * side + x * side / dots].bytes : 0;
  };
  HeatMap map;
  map.width = dots + 2;
  for (std::uint32_t y = 0; y < dots; y += 2) {
    std::string& line = map.lines.emplace_back("│");
    for (std::uint32_t x = 0; x < dots; ++x) {
      line += has_colour           ? half_blocks(scale, bytes_at(y, x), bytes_at(y + 1, x))
              : bytes_at(y, x) > 0 ? shades[scale.step_of(bytes_at(y, x), shades.size())]
                                   : " ";
    }
    line += "│";
  }
  std::string ramp = has_colour ? "" : fmt::to_string(fmt::join(shades, ""));
  for (const int colour : heat_colours)
    ramp += has_colour ? fmt::format("\033[38;5;{}m█\033[0m", colour) : "";
  map.scale = fmt::format("{} {} {}", byte_size(static_cast<WideCount>(scale.least)), ramp,
                          byte_size(static_cast<WideCount>(scale.most)));
  return map;
}

}  // namespace rankfit
