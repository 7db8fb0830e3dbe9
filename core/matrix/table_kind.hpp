#pragma once

#include <span>

#include "core/matrix/cells.hpp"

// What the first rows of a table tell of it. There is at least one, and none is empty.
namespace rankfit {

inline constexpr std::size_t widest_edge_list = 4;

enum class TableKind { dense, edges, either };

/// `first` is 1 if a header shows that the first column only counts the rows.
TableKind kind_of_table(std::span<const Cells> rows, std::size_t first, bool may_lack_rank_0);

/// Whether the cells are 0, 1, 2 and so on, or the same from 1.
bool counts_columns(const Cells& row);

/// As pandas prints and R writes it: the numbers of the columns, and then rows that start with theirs.
bool has_header_without_corner(std::span<const Cells> rows);

/// pandas names unnamed columns 0, 1 and 2. Among weights that are mostly much larger, that is no edge.
bool starts_with_column_numbers(std::span<const Cells> rows);

}  // namespace rankfit
