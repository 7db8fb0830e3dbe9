#pragma once

#include <optional>
#include <string_view>
#include <vector>

#include "core/matrix/entries.hpp"

namespace rankfit {

using Cells = std::vector<std::string_view>;

/// Without a comment that starts with '#' or '%'.
std::string_view without_remark(std::string_view line);

/// With a decimal point or comma, or none.
bool looks_like_number(std::string_view cell);

bool is_zero(std::string_view cell);

/// An empty cell, or one for a missing value.
bool is_gap(std::string_view cell);

/// What parts the cells of a table.
struct Separator {
  char mark = ' ';  // which stands for any run of blanks

  /// The one that finds the most numbers in this line.
  static Separator of(std::string_view line);

  /// Trims the cells and takes off their quotes. Stops soon after the widest table that is allowed.
  void split(std::string_view line, Cells& cells) const;
  Cells split(std::string_view line) const;

  /// Moves to the next row that has something in it. False at the end of the file.
  bool read_row(LineReader& lines, Cells& cells) const;

  NumberStyle numbers() const { return {mark == ';' || mark == '\t', true}; }
};

/// Most of its cells are numbers or missing values, unlike those of a title or a header of names.
bool is_data_row(const Cells& cells);

/// Without the empty cells at its end.
std::size_t used_width(const Cells& cells);

}  // namespace rankfit
