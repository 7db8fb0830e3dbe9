#include "core/matrix/matrix_file.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <utility>

#include "core/matrix/dense_matrix.hpp"
#include "core/matrix/edge_list.hpp"
#include "core/matrix/graph_files.hpp"
#include "core/matrix/matrix_market.hpp"
#include "core/matrix/monitoring_files.hpp"
#include "core/matrix/table_kind.hpp"
#include "core/parameter.hpp"
#include "core/text.hpp"

namespace rankfit {
namespace {

/// Skips titles and comments until a line shows the format.
class FormatFinder {
 public:
  FormatFinder(LineReader& lines, const MatrixOptions& options) : lines_(lines), options_(options) {
    if (options.format) format_ = options.format->name;
    if (format_.ends_with("labelled")) is_labelled_ = std::exchange(format_, "dense") == "labelled";
  }

  MatrixFile read() {
    constexpr std::size_t most_titles = 100;
    const std::string first(trim(lines_.peek().value_or("")).substr(0, 100));
    Where start{lines_.path()};
    for (std::size_t titles = 0; titles <= most_titles && lines_.next();) {
      if (start.line == 0) start = lines_.where();
      if (auto file = read_from_here()) return std::move(*file);
      const std::string_view text = without_remark(lines_.whole_line());
      if (text.find_first_not_of(" \t,;|\"") == std::string_view::npos) {
        const auto marks =
            std::ranges::count_if(text, [](char c) { return c == ',' || c == ';' || c == '|'; });
        if (empty_rows_.size() < max_dense_ranks) empty_rows_.push_back(marks + 1);
        continue;
      }
      above_ = text;
      above_line_ = lines_.line_number();
      empty_rows_.clear();
      ++titles;
    }
    throw InputError(
        start, first.empty() ? "the file is empty" : quote(first) + " starts neither a profile nor a matrix",
        "give a file from 'rankfit profile', a Matrix Market file, a table of numbers or a graph");
  }

 private:
  bool allows(std::string_view format) const { return format_.empty() || format_ == format; }

  std::optional<MatrixFile> read_from_here() {
    const std::string_view line = trim(lines_.whole_line());
    if (is_matrix_market_banner(line)) return lines_.put_back(), read_matrix_market(lines_);
    if (is_monitoring_line(line)) return lines_.put_back(), read_monitoring(lines_);
    if (line.ends_with(" *") && looks_like_number(words(line).front()))
      fail("the table is printed with a common factor, and so is rounded", "save it with writematrix");
    if (auto file = read_under_header()) return file;

    const std::string_view text = without_remark(lines_.whole_line());
    if (allows("scotch") && starts_scotch_graph(Separator().split(text)))
      return lines_.put_back(), read_scotch_graph(lines_);
    const Separator separator = Separator::of(text);
    const Cells cells = separator.split(text);
    if (!is_data_row(cells) && !is_damaged_row(text)) {
      const std::optional<Separator> of_sparse_row =
          allows("dense") ? separator_after_label(text) : std::nullopt;
      if (!of_sparse_row) return std::nullopt;
      return lines_.put_back(), read_dense(*of_sparse_row);
    }
    lines_.put_back();
    if (format_ == "scotch") return read_scotch_graph(lines_);
    if (format_ == "metis") return read_metis_graph(lines_);
    return read_table(separator);
  }

  /// Up to `count` of the coming rows; fewer if they are long.
  std::vector<Cells> rows_ahead(std::optional<Separator> separator, std::size_t count) {
    constexpr std::size_t most_lines = 1000;
    constexpr std::size_t most_bytes = 1 << 20;
    std::vector<Cells> rows;
    for (std::size_t i = 0, bytes = 0;
         rows.size() < count && i < most_lines && bytes < most_bytes && lines_.peek(i); ++i) {
      const std::string_view text = without_remark(*lines_.peek(i));
      bytes += lines_.peek(i)->size();
      if (Cells cells = separator.value_or(Separator::of(text)).split(text); used_width(cells) > 0)
        rows.push_back(std::move(cells));
    }
    return rows;
  }

  /// NumPy and people put the header in a comment.
  std::optional<MatrixFile> read_under_header() {
    std::string_view header = lines_.whole_line();
    header.remove_prefix(std::min(header.size(), header.find_first_not_of("#% ")));
    const bool is_comment = trim(without_remark(lines_.whole_line())).empty();
    if (!allows("edges") || (is_comment && trim(without_remark(lines_.peek().value_or(""))).empty()))
      return std::nullopt;
    const std::vector<Cells> next = rows_ahead(std::nullopt, 1);
    if (next.empty() || std::ranges::count_if(next.front(), looks_like_number) < 2) return std::nullopt;
    for (const char mark : {'\t', ';', ',', '|', ' '}) {
      const Separator separator{mark};
      const std::vector<Cells> rows = rows_ahead(separator, 1);
      if (rows.empty()) continue;
      if (const auto columns = EdgeColumns::named(separator.split(header), rows.front(), lines_.where()))
        return read_edge_list(lines_, separator, *columns, options_, false);
    }
    return std::nullopt;
  }

  bool starts_scotch_graph(const Cells& cells) {
    if (cells.empty() || cells.front() != "0") return false;
    if (cells.size() > 1 || !format_.empty()) return !format_.empty();
    const std::vector<Cells> rows = rows_ahead(Separator(), 2);
    return rows.size() == 2 && rows[0].size() == 2 && rows[1].size() == 2;
  }

  /// Nor must "rank 0,,,", of a rank that sends little or nothing. The header or the next row shows its label
  /// to be one.
  std::optional<Separator> separator_after_label(std::string_view text) {
    const auto stem = [](std::string_view label) {
      return label.substr(0, label.find_first_of("0123456789"));
    };
    const auto is_value = [](std::string_view cell) { return is_gap(cell) || looks_like_number(cell); };
    for (const char mark : {'\t', ';', ',', '|'}) {
      const Separator separator{mark};
      const Cells cells = separator.split(text);
      if (cells.size() < 3 || cells[0].empty() || !std::all_of(cells.begin() + 1, cells.end(), is_value))
        continue;
      const std::vector<Cells> next = rows_ahead(separator, 1);
      if (next.empty() || next[0].size() != cells.size()) continue;
      const Cells header = separator.split(above_);
      if ((header.size() == cells.size() && header[1] == cells[0]) ||
          (next[0][0] != cells[0] && stem(next[0][0]) == stem(cells[0])))
        return separator;
    }
    return std::nullopt;
  }

  /// Such a first row must not pass for a title.
  bool is_damaged_row(std::string_view text) {
    const Separator separator = Separator::of(text);
    const Cells cells = separator.split(text);
    if (cells.size() < 2 || !looks_like_number(cells.front())) return false;
    const std::vector<Cells> rows = rows_ahead(separator, 1);
    const auto has_only_first_value = [](const Cells& row) {
      return used_width(row) == 1 && looks_like_number(row[0]);
    };
    if (rows.empty()) return separator.mark != ' ' && has_only_first_value(cells);
    return rows[0].size() == cells.size() && (is_data_row(rows[0]) || has_only_first_value(rows[0])) &&
           (separator.mark != ' ' || cells.size() == 2);
  }

  /// Whether the first cells count the rows, under a header that has no name for them.
  static bool has_index(const Cells& header, const std::vector<Cells>& rows) {
    const bool is_from_r = used_width(header) + 1 == used_width(rows.front()) && rows[0][0] == "1";
    return used_width(header) > 0 && (header.front().empty() || is_from_r) &&
           std::ranges::all_of(rows, [&](const Cells& row) {
             return parse_digits(row.front()) == parse_digits(rows[0][0]).value_or(0) + (&row - rows.data());
           });
  }

  MatrixFile read_dense(Separator separator) {
    return read_dense_matrix(lines_, separator, {separator.split(above_), above_line_, empty_rows_},
                             is_labelled_);
  }

  MatrixFile read_table(Separator separator) {
    constexpr std::size_t telling_rows = 64;
    const Cells header = separator.split(above_);
    const std::vector<Cells> rows = rows_ahead(separator, telling_rows);
    if (allows("dense") && is_labelled_ != false && has_header_without_corner(rows)) {
      lines_.next();
      above_ = without_remark(lines_.whole_line());
      above_line_ = lines_.line_number();
      return read_dense(separator);
    }
    if (format_ == "dense") return read_dense(separator);
    const std::size_t width = used_width(std::ranges::max(rows, {}, used_width));
    const bool may_be_metis =
        format_.empty() && (separator.mark == ' ' || separator.mark == '\t') && MetisHeader::of(rows.front());
    if (may_be_metis &&
        std::ranges::any_of(rows, [&](const Cells& row) { return row.size() != rows.front().size(); }))
      return read_metis_graph(lines_);

    const bool has_numbered_header = format_ == "edges" && rows.front().front().empty();
    const std::size_t first = has_numbered_header || has_index(header, rows) ? 1 : 0;
    const TableKind kind =
        format_.empty() ? kind_of_table(rows, first, options_.first_rank.has_value()) : TableKind::edges;
    if (kind == TableKind::dense) return read_dense(separator);
    if (kind == TableKind::either)
      fail(fmt::format("this table of {} and {} may be a dense matrix or an edge list",
                       counted(rows.size(), "row"), counted(width, "column")),
           fmt::format("add {} dense or {} edges", Parameter::input_format, Parameter::input_format));
    if (width - first > widest_edge_list || width - first < 2 ||
        (format_.empty() && width - first == widest_edge_list))
      fail(fmt::format("the table has {} without known names, and is not square", counted(width, "column")),
           fmt::format(
               "head it with names such as 'sender,receiver,bytes,messages', or add {} edges for that order",
               Parameter::input_format));
    EdgeColumns columns = EdgeColumns::in_order(width, first, header, lines_.where());
    const bool has_column_numbers = used_width(header) != width && starts_with_column_numbers(rows);
    if (used_width(header) != width && width == 3 && rows.front().front() == "0" &&
        counts_columns(rows.front()))
      columns.note = has_column_numbers
                         ? "the first row, 0 1 2, is read as a header"
                         : "the first row, 0 1 2, is read as traffic; remove it if it is a header";
    if (has_numbered_header || has_column_numbers) lines_.next();
    return read_edge_list(lines_, separator, columns, options_, may_be_metis);
  }

  [[noreturn]] void fail(std::string_view cause, std::string_view remedy) const {
    lines_.fail(cause, remedy);
  }

  LineReader& lines_;
  const MatrixOptions& options_;
  std::string_view format_;
  std::optional<bool> is_labelled_;
  std::string above_;  // the last line that was skipped, if it is no comment
  std::size_t above_line_ = 0;
  std::vector<std::size_t> empty_rows_;  // since then
};

}  // namespace

std::span<const InputFormat> input_formats() {
  static constexpr std::array table{InputFormat{"dense"}, InputFormat{"labelled"}, InputFormat{"unlabelled"},
                                    InputFormat{"edges"}, InputFormat{"metis"},    InputFormat{"scotch"}};
  return table;
}

MatrixFile read_matrix_file(LineReader& lines, const MatrixOptions& options) {
  return FormatFinder(lines, options).read();
}

}  // namespace rankfit
