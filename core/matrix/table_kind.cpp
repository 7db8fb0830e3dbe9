#include "core/matrix/table_kind.hpp"

#include <algorithm>
#include <cstdlib>

#include "core/ids.hpp"
#include "core/text.hpp"

namespace rankfit {
namespace {

double value_of_cell(std::string_view cell) { return std::strtod(std::string(cell).c_str(), nullptr); }

bool has_ends_up_to(std::span<const Cells> rows, double most) {
  return std::ranges::all_of(rows, [&](const Cells& row) {
    return row.size() >= 2 && value_of_cell(row[0]) <= most && value_of_cell(row[1]) <= most;
  });
}

/// With nothing but zeros or gaps from the cell in column `first` down the diagonal.
bool has_empty_diagonal(std::span<const Cells> rows, std::size_t first) {
  return std::ranges::all_of(rows, [&](const Cells& row) {
    const std::size_t column = first + (&row - rows.data());
    return column < row.size() && (is_gap(row[column]) || is_zero(row[column]));
  });
}

}  // namespace

bool counts_columns(const Cells& row) {
  for (std::size_t column = 0; column < used_width(row); ++column) {
    if (parse_digits(row[column]) != column + (row.front() == "1" ? 1 : 0)) return false;
  }
  return true;
}

bool has_header_without_corner(std::span<const Cells> rows) {
  const Cells& header = rows.front();
  return rows.size() > 2 && rows.size() <= header.size() + 1 && counts_columns(header) &&
         std::all_of(rows.begin() + 1, rows.end(), [&](const Cells& row) {
           return row.size() == header.size() + 1 && row.front() == header[&row - rows.data() - 1];
         });
}

bool starts_with_column_numbers(std::span<const Cells> rows) {
  const auto is_large = [](const Cells& row) { return row.size() > 2 && value_of_cell(row[2]) >= 100; };
  return rows.front().size() > 2 && rows.front().front() == "0" && counts_columns(rows.front()) &&
         2 * std::ranges::count_if(rows, is_large) >= std::ssize(rows);
}

TableKind kind_of_table(std::span<const Cells> rows, std::size_t first, bool may_lack_rank_0) {
  constexpr double highest_rank_of_a_few_edges = 64;
  const Cells& top = rows.front();
  const std::size_t width = used_width(std::ranges::max(rows, {}, used_width));
  if (width > widest_edge_list) return TableKind::dense;
  if (rows.size() > top.size() + 1) return TableKind::edges;
  if (!looks_like_number(top.front())) return TableKind::dense;

  // An edge has both its ends. A row that is shorter than the others, or than its line, lacks zeros.
  const bool has_low_ends = has_ends_up_to(rows, highest_rank_of_a_few_edges);
  const bool lacks_cells = std::ranges::any_of(rows, [&](const Cells& row) {
    return row.size() > 1 &&
           (is_gap(row[0]) || is_gap(row[1]) || (counts_columns(top) && used_width(row) < width));
  });
  if (lacks_cells) return TableKind::dense;
  // Nor is it a list without rank 0, if empty rows would make it square.
  const std::span<const Cells> values = rows.subspan(counts_columns(top) && rows.size() > 1 ? 1 : 0);
  const bool has_rank_0 = std::ranges::any_of(
      values, [](const Cells& row) { return row.size() > 1 && (is_zero(row[0]) || is_zero(row[1])); });
  if (values.size() < top.size() && !has_low_ends && !has_rank_0 && !may_lack_rank_0 && first == 0)
    return TableKind::dense;

  Cells side;
  for (const Cells& row : rows) side.push_back(row.front());
  if (first == 0 && rows.size() >= 2 && rows.size() + 1 == top.size() && counts_columns(side)) {
    if (has_empty_diagonal(rows, 1)) return TableKind::dense;
    return width == widest_edge_list || !has_low_ends || is_zero(top[1]) ? TableKind::either
                                                                         : TableKind::edges;
  }

  const bool has_top_row = rows.size() == width + 1 && counts_columns(top);
  if (rows.size() != width - first && !has_top_row) return TableKind::edges;
  const bool has_zero_corner =
      counts_columns(top) && counts_columns(side) &&
      (width == widest_edge_list || !has_low_ends || starts_with_column_numbers(rows));
  if (first > 0 ||
      (width > 2 && (has_zero_corner || has_empty_diagonal(rows.subspan(has_top_row ? 1 : 0), 0))))
    return TableKind::dense;
  // A list of four columns is rare, and so must have ranks that are close together.
  return has_ends_up_to(rows, width == widest_edge_list ? 2.0 * static_cast<double>(rows.size()) : max_ranks)
             ? TableKind::either
             : TableKind::dense;
}

}  // namespace rankfit
