#include "report/text/table.hpp"

#include <fmt/format.h>
#include <nlohmann/json.hpp>

#include <iomanip>
#include <ostream>

#include "core/text.hpp"

namespace rankfit {

void write_aligned(std::ostream& out, const Table& table, std::size_t text_columns) {
  std::vector<std::size_t> widths(table.front().size(), 0);
  for (const std::vector<std::string>& row : table) {
    for (std::size_t i = 0; i < row.size(); ++i) widths[i] = std::max(widths[i], printable(row[i]).size());
  }
  for (const std::vector<std::string>& row : table) {
    std::string line;
    for (std::size_t i = 0; i < row.size(); ++i) {
      const std::string cell = printable(row[i]);
      line += i < text_columns ? fmt::format("{:<{}}  ", cell, widths[i])
                               : fmt::format("{:>{}}  ", cell, widths[i]);
    }
    out << line.erase(line.find_last_not_of(' ') + 1) << '\n';
  }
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

void print_json(std::ostream& out, const nlohmann::ordered_json& value) {
  out << value.dump(2, ' ', false, nlohmann::json::error_handler_t::replace) << '\n';
}

std::string json_string(const std::string& text) {
  return nlohmann::json(text).dump(-1, ' ', false, nlohmann::json::error_handler_t::replace);
}

}  // namespace rankfit
