#include "cli/options/input_flags.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <charconv>
#include <cmath>

#include "core/grid_traffic.hpp"
#include "core/text.hpp"

namespace rankfit {
namespace {

constexpr std::size_t most_axes = 8;

struct GridOrder {
  std::string_view name;
  bool last_axis_is_fastest;
};
constexpr std::array grid_orders{GridOrder{"row", true}, GridOrder{"column", false}};

std::vector<std::string_view> one_for_each_axis(std::string_view text, std::size_t axes, const Where& where,
                                                std::string_view example) {
  std::vector<std::string_view> values = words(text, "x,: ");
  if (values.size() != axes)
    throw InputError(where,
                     fmt::format("{} does not have a value for each of the {} axes", quote(text), axes),
                     fmt::format("write it as in {}", example));
  return values;
}

/// "all", "none", letters such as "xz", or "1,0,1".
void set_periodic(const std::string& text, std::vector<GridAxis>& axes) {
  const Where where{"--periodic"};
  constexpr std::string_view letters = "xyzt";
  const bool is_lettered = !text.empty() && text.find_first_not_of("xyzt, ") == std::string::npos;
  for (std::size_t axis = 0; axis < std::max(axes.size(), letters.size()); ++axis) {
    const bool is_named =
        is_lettered && axis < letters.size() && text.find(letters[axis]) != std::string::npos;
    if (axis >= axes.size()) {
      if (is_named)
        throw InputError(where, fmt::format("the grid has no axis {}", letters[axis]),
                         "its axes are x, y, z and t, in that order");
    } else if (is_lettered || text == "all" || text == "none") {
      axes[axis].is_periodic = is_named || text == "all";
    } else {
      axes[axis].is_periodic =
          parse_number(one_for_each_axis(text, axes.size(), where, "'all', 'xz' or '1,0,1'")[axis], 0, 1,
                       "flag", where) == 1;
    }
  }
}

/// Fractions are kept to a thousandth.
void set_weights(const std::string& text, std::vector<GridAxis>& axes) {
  const Where where{"--grid-weights"};
  constexpr double heaviest = 1e15;
  std::vector<double> weights;
  for (const std::string_view value : one_for_each_axis(text, axes.size(), where, "'1,1,4'")) {
    double& weight = weights.emplace_back(-1);
    if (std::from_chars(value.begin(), value.end(), weight).ptr != value.end() ||
        !(weight >= 0 && weight <= heaviest))
      throw InputError(where, quote(value) + " is not a weight",
                       "give the bytes to a neighbour along each axis, or their proportions");
  }
  const double scale =
      std::ranges::all_of(weights, [](double weight) { return weight == std::floor(weight); }) ? 1 : 1000;
  for (std::size_t axis = 0; axis < axes.size(); ++axis)
    axes[axis].bytes = static_cast<std::uint64_t>(std::round(weights[axis] * scale));
}

}  // namespace

Argument phase_argument(std::optional<std::string>& phases) {
  return {"--phase", "NAMES", "Only these phases, or 'all'; by default all but 'startup' and 'off'", &phases};
}

Selection parse_selection(const std::optional<std::string>& phases, const TrafficKind& kind) {
  return {kind, PhaseSelection::parse(phases)};
}

std::vector<Argument> InputFlags::arguments() {
  return joined(
      {{phase_argument(phases_),
        {"--grid", "SIZES", "In place of the input: a halo exchange on a grid of ranks, such as 16x16x8",
         &grid_},
        {"--periodic", "AXES", "Of the grid: 'all', letters such as 'xy', or '1,1,0'; by default none",
         &periodic_},
        {"--grid-weights", "LIST", "The bytes to a neighbour along each axis, such as 1,1,4", &weights_},
        {"--grid-order", "NAME",
         "row: the last axis changes fastest, as in MPI_Cart_create (the default); column: the first",
         &order_}},
       matrix_.arguments()});
}

InputOptions InputFlags::parse() const {
  if (file_ && grid_) throw InputError({"--grid"}, quote(*file_) + " is given too", "keep one of them");
  if (!file_ && !grid_) throw InputError({}, "the input is required", "give a profile, a matrix or --grid");
  if (!grid_ && (periodic_ || weights_ || order_))
    throw InputError({*file_}, "there are options for a grid, but no grid",
                     "give --grid in place of the file");
  if (grid_ && phases_) throw InputError({"--grid"}, "a grid has no phases", "leave out --phase");
  if (grid_) return {.grid = parse_grid()};
  return {file_, std::nullopt, matrix_.parse(), parse_selection(phases_)};
}

std::vector<GridAxis> InputFlags::parse_grid() const {
  const Where where{"--grid"};
  std::vector<GridAxis> axes;
  WideCount ranks = 1;
  std::string sizes = lowercase(grid_.value());
  std::ranges::replace_if(
      sizes, [](char letter) { return letter == ',' || letter == ':'; }, 'x');
  for (const std::string_view size : split(sizes, 'x')) {
    ranks *= axes.emplace_back(GridAxis{parse_number(size, 1, max_ranks, "size", where)}).size;
    if (ranks > max_ranks || axes.size() > most_axes)
      throw InputError(where, fmt::format("the grid has more than {} ranks or {} axes", max_ranks, most_axes),
                       "give the ranks along each axis, not the cells");
  }
  if (periodic_) set_periodic(lowercase(*periodic_), axes);
  if (weights_) set_weights(lowercase(*weights_), axes);
  if (find_by_name(grid_orders, order_.value_or("row"), "order", {"--grid-order"}).last_axis_is_fastest)
    std::ranges::reverse(axes);
  return axes;
}

}  // namespace rankfit
