#pragma once

#include <nlohmann/json_fwd.hpp>

#include <iosfwd>
#include <string>
#include <vector>

namespace rankfit {

/// A heading, and then the rows.
using Table = std::vector<std::vector<std::string>>;

/// In columns. The first `text_columns` are set to the left, and the figures after them to the right.
void write_aligned(std::ostream& out, const Table& table, std::size_t text_columns);

/// The same, with text of any length in the last column.
void write_with_remarks(std::ostream& out, const Table& table, std::size_t text_columns);

/// Text that a spreadsheet would take for a formula gets an apostrophe in front.
void write_csv(std::ostream& out, const Table& table);

}  // namespace rankfit
