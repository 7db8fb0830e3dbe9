#pragma once

#include "core/matrix/cells.hpp"

namespace rankfit {

/// What stands before the first row that has a number.
struct TableHead {
  Cells cells;                            // of the last line with text, which may be a header or a title
  std::size_t line = 0;                   // its number; 0 if there is none
  std::vector<std::size_t> empty_rows{};  // after it: how many cells each has
};

/// Reads the remaining lines as a square table, with or without labels, whose rows are the senders.
/// `is_labelled` settles whether a first row and column that might be either are labels.
MatrixFile read_dense_matrix(LineReader& lines, Separator separator, const TableHead& head,
                             std::optional<bool> is_labelled);

}  // namespace rankfit
