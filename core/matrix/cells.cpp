#include "core/matrix/cells.hpp"

#include <algorithm>
#include <array>
#include <charconv>

#include "core/text.hpp"

namespace rankfit {

std::string_view without_remark(std::string_view line) {
  const auto is_mark = [](char c) { return c == '#' || c == '%'; };
  const std::string_view content(line.begin(), std::ranges::find_if(line, is_mark));
  if (content.size() == line.size()) return line;
  // A spreadsheet's errors and percentages are cells, and must be refused as such.
  const std::string_view word =
      line.substr(content.size(), line.find_first_of(" \t,;|", content.size()) - content.size());
  const bool is_percentage =
      word == "%" && !content.empty() && content.back() >= '0' && content.back() <= '9';
  constexpr std::array errors{"#N/A", "#DIV/0!", "#REF!", "#VALUE!", "#NUM!", "#NAME?", "#NULL!"};
  return is_percentage || std::ranges::count(errors, word) > 0 ? line : content;
}

bool looks_like_number(std::string_view cell) {
  if (parse_digits(cell)) return true;
  if (cell.starts_with('+')) cell.remove_prefix(1);
  if (cell.empty() || cell.back() < '.' || cell.back() > '9') return false;
  std::string plain(cell);
  std::ranges::replace(plain, ',', '.');
  double value = 0;
  return std::from_chars(plain.data(), plain.data() + plain.size(), value).ptr == plain.data() + plain.size();
}

bool is_zero(std::string_view cell) {
  return looks_like_number(cell) &&
         cell.substr(0, cell.find_first_of("eE")).find_first_of("123456789") == cell.npos;
}

bool is_gap(std::string_view cell) { return cell.empty() || cell == "NA" || cell == "NaN" || cell == "nan"; }

static bool is_value(std::string_view cell) {
  return looks_like_number(cell) || (!cell.empty() && is_gap(cell));
}

Separator Separator::of(std::string_view line) {
  Separator best;
  std::ptrdiff_t most = 0;
  for (const char mark : {'\t', ';', ',', '|', ' '}) {
    const Cells cells = Separator{mark}.split(line);
    if (const auto numbers = std::ranges::count_if(cells, is_value); numbers > most && cells.size() > 1) {
      if (mark == '\t' && numbers >= 2) return {mark};  // a blank may then be a thousands separator
      best = {mark};
      most = numbers;
    }
  }
  return best;
}

void Separator::split(std::string_view line, Cells& cells) const {
  constexpr std::size_t most_cells = max_dense_ranks + 2;
  const auto is_blank = [](char c) { return c == ' ' || c == '\t'; };
  const auto is_mark = [&](char c) { return mark == ' ' ? is_blank(c) : c == mark; };
  cells.clear();
  const char* const end = line.end();
  for (const char* at = line.begin(); cells.size() < most_cells; ++at) {
    while (at != end && is_blank(*at) && (mark == ' ' || *at != mark)) ++at;
    if (at == end && mark == ' ') return;
    const char* const start = at;
    if (at != end && *at == '"') at = std::find(at + 1, end, '"');
    at = std::find_if(at, end, is_mark);
    std::string_view cell(start, at);
    while (!cell.empty() && is_blank(cell.back())) cell.remove_suffix(1);
    if (cell.size() >= 2 && cell.front() == '"' && cell.back() == '"')
      cell = trim(cell.substr(1, cell.size() - 2));
    // A spreadsheet's accounting format shows zero as a dash.
    cells.push_back(cell == "-" && mark != ' ' ? cell.substr(1) : cell);
    if (at == end) return;
  }
}

Cells Separator::split(std::string_view line) const {
  Cells cells;
  split(line, cells);
  return cells;
}

bool Separator::read_row(LineReader& lines, Cells& cells) const {
  while (lines.next()) {
    split(without_remark(lines.whole_line()), cells);
    if (used_width(cells) > 0) return true;
  }
  return false;
}

bool is_data_row(const Cells& cells) {
  const auto numbers = std::ranges::count_if(cells, is_value);
  const auto others = std::ssize(cells) - std::ranges::count(cells, "") - numbers;
  return (numbers >= 2 && numbers > others) || (numbers == 1 && others == 0 && used_width(cells) > 1);
}

std::size_t used_width(const Cells& cells) {
  std::size_t width = cells.size();
  while (width > 0 && cells[width - 1].empty()) --width;
  return width;
}

}  // namespace rankfit
