#include "report/text/support/table.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <iomanip>
#include <ostream>

#include "core/text.hpp"

namespace rankfit {

namespace {

std::vector<std::size_t> column_widths(const Table& table) {
  std::vector<std::size_t> widths(table.front().size(), 0);
  for (const std::vector<std::string>& row : table) {
    for (std::size_t i = 0; i < row.size(); ++i) widths[i] = std::max(widths[i], printable(row[i]).size());
  }
  return widths;
}

std::string aligned_cells(std::span<const std::string> cells, std::span<const std::size_t> widths,
                          std::size_t text_columns) {
  std::string line;
  for (std::size_t i = 0; i < cells.size(); ++i) {
    const std::string cell = printable(cells[i]);
    line += i < text_columns ? fmt::format("{:<{}}  ", cell, widths[i])
                             : fmt::format("{:>{}}  ", cell, widths[i]);
  }
  return line;
}

}  // namespace

void write_aligned(std::ostream& out, const Table& table, std::size_t text_columns) {
  const std::vector<std::size_t> widths = column_widths(table);
  for (const std::vector<std::string>& row : table) {
    std::string line = aligned_cells(row, widths, text_columns);
    out << line.erase(line.find_last_not_of(' ') + 1) << '\n';
  }
}

void write_with_remarks(std::ostream& out, const Table& table, std::size_t text_columns) {
  const std::vector<std::size_t> widths = column_widths(table);
  for (const std::vector<std::string>& row : table)
    out << aligned_cells(std::span(row).first(row.size() - 1), widths, text_columns) << printable(row.back())
        << '\n';
}

void write_csv(std::ostream& out, const Table& table) {
  for (const std::vector<std::string>& row : table) {
    for (std::size_t i = 0; i < row.size(); ++i) {
      const std::string cell = (row[i].find_first_of("=+-@ ") == 0 ? "'" : "") + printable(row[i]);
      out << (i == 0 ? "" : ",");
      if (cell.find_first_of(",;\"") == std::string::npos) {
        out << cell;
      } else {
        out << std::quoted(cell, '"', '"');
      }
    }
    out << '\n';
  }
}

}  // namespace rankfit
