#include "core/matrix/dense_matrix.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <cstdlib>
#include <numeric>
#include <set>
#include <utility>

#include "core/matrix/edge_list.hpp"
#include "core/parameter.hpp"
#include "core/text.hpp"

namespace rankfit {
namespace {

using Labels = std::vector<std::string>;

/// The 7 of "7", "V7", "rank 7", "[7,]" or "7.0".
std::optional<std::uint64_t> number_in(std::string_view label) {
  constexpr std::string_view digits = "0123456789";
  if (label.ends_with(".0")) label.remove_suffix(2);
  label = label.substr(0, label.find_last_of(digits) + 1);
  return parse_digits(label.substr(label.find_last_not_of(digits) + 1));
}

/// The rank of each label, if their numbers are those of all ranks, from 0 or from 1.
std::optional<std::vector<std::uint32_t>> ranks_in(const Labels& labels) {
  std::vector<std::uint32_t> ranks;
  for (const std::string& label : labels) {
    const auto number = number_in(label);
    if (!number || *number > labels.size()) return std::nullopt;
    ranks.push_back(static_cast<std::uint32_t>(*number));
  }
  const std::uint32_t first = std::min(1U, std::ranges::min(ranks));
  std::vector<bool> is_seen(ranks.size() + 1, false);
  for (std::uint32_t& rank : ranks) {
    if ((rank -= first) == ranks.size() || is_seen[rank]) return std::nullopt;
    is_seen[rank] = true;
  }
  return ranks;
}

bool are_ranks(const Labels& labels) { return labels.size() >= 2 && ranks_in(labels); }

/// Each another, and words or numbers that lie close together.
bool may_be_labels(const Labels& labels) {
  if (labels.size() < 2 || std::ranges::any_of(labels, is_gap) ||
      std::set(labels.begin(), labels.end()).size() < labels.size())
    return false;
  if (!std::ranges::all_of(labels, looks_like_number)) return true;
  std::vector<double> numbers;
  for (const std::string& label : labels) numbers.push_back(std::strtod(label.c_str(), nullptr));
  return std::ranges::is_sorted(numbers) &&
         numbers.back() - numbers.front() <= 2.0 * static_cast<double>(labels.size());
}

/// Whether its first row and column are labels shows only at its end, so they are kept as text until then.
class DenseTable {
 public:
  DenseTable(LineReader& lines, Separator separator, const TableHead& head)
      : lines_(lines), separator_(separator), head_(head) {
    std::size_t empty_rows = 0;
    std::size_t last_line = head.line;
    // A row of nothing but tabs is a blank line, and shows only in the lines' numbers.
    const auto count_blank_lines = [&](std::size_t next) {
      if (separator.mark == '\t') empty_rows += next - std::exchange(last_line, next) - 1;
    };
    for (Cells cells; lines.next();) {
      separator.split(without_remark(lines.whole_line()), cells);
      count_blank_lines(lines.line_number());
      if (used_width(cells) == 0) {
        empty_rows += cells.size() == shortest_ ? 1 : 0;
        continue;
      }
      if (first_row_.empty() && separator.mark != '\t')
        empty_rows = std::ranges::count(head.empty_rows, cells.size());
      add_row(cells);
      empty_rows_before_.push_back(empty_rows);
    }
    count_blank_lines(lines.lines_read() + 1);
    empty_rows_before_.push_back(empty_rows);
  }

  MatrixFile matrix(std::optional<bool> is_labelled) && {
    const Cells& above = head_.cells;
    const std::size_t rows = first_column_.size();
    const Shape shape = shape_of_table(is_labelled);
    const auto& [has_top_row, has_side, size, positions] = shape;
    const bool has_corner = has_top_row && has_side;
    if (size > max_dense_ranks) fail_as_not_square();
    const Labels side =
        has_side ? Labels(first_column_.end() - static_cast<std::ptrdiff_t>(size), first_column_.end())
                 : Labels();
    Labels top(above.begin(), above.begin() + static_cast<std::ptrdiff_t>(used_width(above)));
    if (has_top_row)
      top.assign(first_row_.begin(),
                 first_row_.begin() + static_cast<std::ptrdiff_t>(size + (has_side ? 1 : 0)));
    if (top.size() == size + 1 && has_side) top.erase(top.begin());
    if (top.size() != size) top.clear();
    if (!side.empty() && !ranks_in(side) && !top.empty() && side != top)
      fail("the rows and the columns have other labels, or another order",
           "label both with the ranks' numbers");
    const auto are_numbers = [](const Labels& labels) {
      return !labels.empty() && std::ranges::all_of(labels, looks_like_number);
    };
    if (are_numbers(side) && are_numbers(top) &&
        (std::ranges::min(side) == "0") != (std::ranges::min(top) == "0"))
      fail("the rows and the columns are labelled with different ranks",
           "give each rank one row and one column, or save an edge list");
    if (const std::string_view corner = has_corner      ? first_row_.front()
                                        : above.empty() ? ""
                                                        : above.front();
        has_side && starts_with_receiver(corner))
      fail(quote(corner) + " says that the rows are the receivers",
           "transpose the table, so that they are the senders");
    const std::vector<std::uint32_t> senders = order_of(side, size, "rows");
    const std::vector<std::uint32_t> receivers = order_of(top, size, "columns");

    if (!has_top_row) {
      for (std::size_t column = has_side ? 1 : 0; column < std::min(used_, first_row_.size()); ++column)
        add_kept(0, column, first_row_[column]);
    }
    for (std::size_t row = 1; row < rows && !has_side; ++row) add_kept(row, 0, first_column_[row]);
    refuse_totals(size, has_top_row, has_side);
    Entries entries(lines_.path());
    for (const Cell& cell : cells_)
      entries.add(Rank(senders[positions[cell.row - (has_top_row ? 1 : 0)]]),
                  Rank(receivers[cell.column - (has_side ? 1 : 0)]), cell.value);
    MatrixFile file = std::move(entries).finish(static_cast<std::uint32_t>(size));
    if (has_gaps_) file.notes.emplace_back("the empty cells are read as no traffic");
    return file;
  }

 private:
  struct Cell {
    std::uint32_t row;
    std::uint32_t column;
    FileValue value;
  };

  struct Shape {
    bool has_top_row;
    bool has_side;
    std::size_t size;
    std::vector<std::size_t> positions;  // of the rows that are not empty, among all rows of values
  };

  static std::vector<std::size_t> first_positions(std::size_t count) {
    std::vector<std::size_t> positions(count);
    std::iota(positions.begin(), positions.end(), 0);
    return positions;
  }

  /// The last columns may be empty throughout: under a header, or where zeros are left out.
  bool has_width(std::size_t width) const {
    return used_ == width ||
           (used_ < width && width <= shortest_ && (!has_inner_zeros_ || width <= used_width(head_.cells)));
  }

  bool has_zeros(bool has_top_row) const {
    return has_inner_zeros_ || (!has_top_row && std::ranges::any_of(first_row_, is_zero)) ||
           std::any_of(first_column_.begin() + 1, first_column_.end(), is_zero);
  }

  Shape shape_of_table(std::optional<bool> is_labelled) const {
    const std::size_t rows = first_column_.size();
    if (rows >= 2 && has_width(rows) && (is_labelled ? *is_labelled : starts_with_corner()))
      return {true, true, rows - 1, first_positions(rows - 1)};
    if (is_labelled != false) {
      if (has_width(rows + 1) && has_labelled_side()) return {false, true, rows, first_positions(rows)};
      const Labels top(first_row_.begin(), std::find(first_row_.begin(), first_row_.end(), ""));
      if (are_ranks(top) && has_width(top.size())) {
        if (auto positions = positions_among(top.size(), 1, is_labelled))
          return {true, false, top.size(), std::move(*positions)};
      }
    }
    if (auto positions = shortest_ != rows ? positions_among(shortest_, 0, is_labelled) : std::nullopt)
      return {false, false, shortest_, std::move(*positions)};
    if (!has_width(rows)) fail_as_not_square();
    return {false, false, rows, first_positions(rows)};
  }

  /// Of the rows from `first` on, among so many. Where zeros are left out, an empty row is a rank that sends
  /// nothing, but it may also be a margin.
  std::optional<std::vector<std::size_t>> positions_among(std::size_t size, std::size_t first,
                                                          std::optional<bool> is_labelled) const {
    const std::size_t rows = first_column_.size() - first;
    if (rows == size) return first_positions(rows);
    if (has_zeros(first == 1)) return std::nullopt;
    const std::size_t start = empty_rows_before_[rows > 0 ? first : 0];
    const std::size_t end = empty_rows_before_[first_column_.size() - 1];
    const std::size_t leading = start - (first > 0 ? empty_rows_before_[0] : 0);
    const std::size_t trailing = empty_rows_before_.back() - end;
    const std::size_t filled = rows + end - start;
    if (filled > size || filled + leading + trailing < size) return std::nullopt;
    const std::size_t most = std::min(leading, size - filled);
    const std::size_t least = size - filled - std::min(trailing, size - filled);
    const bool is_under_title = first == 0 && head_.line > 0 && used_width(head_.cells) != size;
    // Those under a header are rows, and a title may have a margin below it.
    const bool is_in_doubt = (most != least && (is_under_title || used_width(head_.cells) + first == 0)) ||
                             (is_under_title && used_ == rows && filled == rows);
    if (is_in_doubt && is_labelled != false)
      fail("the empty rows around the table may be margins, or ranks that send nothing",
           fmt::format("write the zeros; or add {} unlabelled, if all the empty rows above it are ranks",
                       Parameter::input_format));
    std::vector<std::size_t> positions = first_positions(rows);
    for (std::size_t row = 0; row < rows; ++row)
      positions[row] += most + empty_rows_before_[first + row] - start;
    return positions;
  }

  void add_row(const Cells& cells) {
    const std::size_t width = used_width(cells);
    if (std::max(width, first_column_.size() + 1) > max_dense_ranks + 1)
      lines_.fail(fmt::format("a dense matrix may have {} rows and columns", max_dense_ranks),
                  "save it as an edge list, or as Matrix Market");
    if (cells.size() < used_ || width > shortest_)
      lines_.fail(fmt::format("the row has {}, and an earlier one has {}", counted(width, "cell"),
                              width < used_ ? used_ : shortest_),
                  fmt::format("correct the row, or name another format with {}", Parameter::input_format));
    used_ = std::max(used_, width);
    shortest_ = std::min(shortest_, cells.size());
    if (first_column_.empty()) first_row_.assign(cells.begin(), cells.end());
    for (std::size_t column = 1; column < width && !first_column_.empty(); ++column)
      add_cell(first_column_.size(), column, cells[column], lines_);
    if (const std::size_t row = first_column_.size(); row < cells.size() && !is_gap(cells[row]))
      has_diagonal_ = true;
    first_column_.emplace_back(cells.front());
    line_numbers_.push_back(lines_.line_number());
  }

  void add_cell(std::size_t row, std::size_t column, std::string_view text, const LineReader& place) {
    if (is_gap(text)) {
      has_gaps_ = true;
    } else if (const FileValue value = parse_file_value(text, separator_.numbers(), place); value.is_zero()) {
      has_inner_zeros_ = true;
    } else {
      cells_.push_back({static_cast<std::uint32_t>(row), static_cast<std::uint32_t>(column), value});
    }
  }

  void add_kept(std::size_t row, std::size_t column, std::string_view text) {
    add_cell(row, column, text, LineReader(fmt::format("{}:{}", lines_.path(), line_numbers_[row]), ""));
  }

  /// Whether the first cell is that between the labels, and not a value.
  bool starts_with_corner() const {
    const std::string& cell = first_row_.front();
    const Labels side(first_column_.begin() + 1, first_column_.end());
    const Labels top(first_row_.begin() + 1, first_row_.begin() + std::ssize(first_column_));
    const bool has_named_side = !looks_like_number(side.back()) && !is_gap(side.back());
    if (!looks_like_number(cell) && !is_gap(cell))
      return std::ranges::any_of(top, looks_like_number) && (ranks_in(side) || has_named_side) &&
             (ranks_in(top) || !has_width(first_column_.size() + 1));
    const auto fail_in_doubt = [&] {
      fail("the first row and column may be labels, or traffic",
           fmt::format("add {} labelled or {} unlabelled", Parameter::input_format, Parameter::input_format));
    };
    // A table of nothing but numbers needs one in its corner too.
    if (!is_gap(cell)) {
      if (is_zero(cell) && are_ranks(top) && top == side) fail_in_doubt();
      return false;
    }
    if (has_named_side || (are_ranks(top) && are_ranks(side))) return true;
    // An empty value there belongs to an empty diagonal, or to a table that leaves out its zeros.
    if (has_diagonal_ && has_zeros(false)) return cell.empty() && (may_be_labels(top) || may_be_labels(side));
    if (top == side && may_be_labels(top)) fail_in_doubt();
    return false;
  }

  /// Where the last column or a row is empty, the shape alone does not tell.
  bool has_labelled_side() const {
    const std::size_t rows = first_column_.size();
    const bool has_names = !looks_like_number(first_column_.back()) && !is_gap(first_column_.back());
    const bool counts_rows = are_ranks(first_column_);
    return has_names || counts_rows || (used_ == rows + 1 && empty_rows_before_.back() == 0);
  }

  /// By their values, since totals may have any label, or none.
  void refuse_totals(std::size_t size, bool has_top_row, bool has_side) const {
    constexpr double rounding = 1e-4;
    if (size < 3) return;
    for (const std::size_t edge : {size - 1, std::size_t{0}}) {
      std::vector<double> excess(2 * size, 0);  // of each row, and each column, over its cell in the edge
      double corner = 0;
      for (const Cell& cell : cells_) {
        const std::size_t row = cell.row - (has_top_row ? 1 : 0);
        const std::size_t column = cell.column - (has_side ? 1 : 0);
        const double value = static_cast<double>(cell.value.whole) + cell.value.fraction;
        excess[row] += column == edge ? -value : value;
        excess[size + column] += row == edge ? -value : value;
        if (row == edge && column == edge) corner = value;
      }
      if (corner > 0 && std::ranges::all_of(excess, [&](double rest) {
            return std::abs(rest) <= rounding * corner / static_cast<double>(size);
          }))
        fail(fmt::format("the {} row and column hold the sums of the others", edge == 0 ? "first" : "last"),
             "give each rank one row and one column, and leave out totals");
    }
  }

  std::vector<std::uint32_t> order_of(const Labels& labels, std::size_t size, std::string_view what) const {
    if (const auto ranks = labels.empty() ? std::nullopt : ranks_in(labels)) return *ranks;
    const auto numbered =
        std::ranges::count_if(labels, [](const std::string& one) { return number_in(one).has_value(); });
    if (numbered >= 2 && numbered + 1 >= std::ssize(labels))
      fail(fmt::format("the labels of the {}, from {} to {}, are not the numbers of {} ranks", what,
                       quote(labels.front()), quote(labels.back()), size),
           "give each rank one row and one column, and leave out totals");
    std::vector<std::uint32_t> in_order(size);
    std::iota(in_order.begin(), in_order.end(), 0);
    return in_order;
  }

  [[noreturn]] void fail_as_not_square() const {
    fail(fmt::format("the table has {} and {}, and so is no square matrix",
                     counted(first_column_.size(), "row"), counted(used_, "column")),
         "give each rank one row and one column, or head an edge list with 'sender,receiver,bytes'");
  }

  [[noreturn]] void fail(std::string_view cause, std::string_view remedy) const {
    throw InputError({lines_.path(), line_numbers_.front()}, cause, remedy);
  }

  LineReader& lines_;
  Separator separator_;
  const TableHead& head_;
  std::vector<std::size_t> empty_rows_before_;  // each row, and the end
  Labels first_row_;
  Labels first_column_;
  std::vector<std::size_t> line_numbers_;
  std::vector<Cell> cells_;
  std::size_t used_ = 0;
  std::size_t shortest_ = max_dense_ranks + 2;
  bool has_gaps_ = false;
  bool has_inner_zeros_ = false;  // outside the first row and column
  bool has_diagonal_ = false;
};

}  // namespace

MatrixFile read_dense_matrix(LineReader& lines, Separator separator, const TableHead& head,
                             std::optional<bool> is_labelled) {
  return DenseTable(lines, separator, head).matrix(is_labelled);
}

}  // namespace rankfit
