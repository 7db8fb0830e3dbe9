#include "core/matrix/dense_matrix.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <numeric>

#include "core/matrix/edge_list.hpp"
#include "core/parameter.hpp"
#include "core/text.hpp"

namespace rankfit {
namespace {

using Labels = std::vector<std::string>;

bool is_gap(std::string_view cell) { return cell.empty() || cell == "NA" || cell == "NaN" || cell == "nan"; }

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

/// Whether its first row and column are labels shows only at its end, so they are kept as text until then.
class DenseTable {
 public:
  DenseTable(LineReader& lines, Separator separator) : lines_(lines), separator_(separator) {
    for (Cells cells; separator.read_row(lines, cells);) add_row(cells);
  }

  MatrixFile matrix(const Cells& above) && {
    const std::size_t rows = first_column_.size();
    // Under a header, the last columns may be empty throughout.
    const auto has_width = [&](std::size_t width) {
      return used_ == width || (used_ < width && width <= std::min(shortest_, used_width(above)));
    };
    const bool has_corner = rows >= 2 && has_width(rows) && starts_with_corner();
    const bool has_top_row =
        has_corner || (!has_width(rows) && rows >= 3 && has_width(rows - 1) &&
                       ranks_in({first_row_.begin(), first_row_.begin() + std::ssize(first_column_) - 1}));
    const std::size_t size = rows - (has_top_row ? 1 : 0);
    const bool has_side =
        has_corner || (!has_top_row && has_width(size + 1) && (!has_width(size) || has_labelled_side(above)));
    if (!has_width(size + (has_side ? 1 : 0)) || size > max_dense_ranks) fail_as_not_square();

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
    Entries entries(lines_.path());
    for (const Cell& cell : cells_)
      entries.add(Rank(senders[cell.row - (has_top_row ? 1 : 0)]),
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
    first_column_.emplace_back(cells.front());
    line_numbers_.push_back(lines_.line_number());
  }

  void add_cell(std::size_t row, std::size_t column, std::string_view text, const LineReader& place) {
    if (is_gap(text)) {
      has_gaps_ = true;
    } else if (const FileValue value = parse_file_value(text, separator_.numbers(), place);
               !value.is_zero()) {
      cells_.push_back({static_cast<std::uint32_t>(row), static_cast<std::uint32_t>(column), value});
    }
  }

  void add_kept(std::size_t row, std::size_t column, std::string_view text) {
    add_cell(row, column, text, LineReader(fmt::format("{}:{}", lines_.path(), line_numbers_[row]), ""));
  }

  /// Whether the first cell is that between the labels, and not a value.
  bool starts_with_corner() const {
    const std::string& cell = first_row_.front();
    if (looks_like_number(cell) || std::ranges::none_of(first_row_, looks_like_number)) return false;
    return cell.empty() || (!is_gap(cell) && (ranks_in({first_column_.begin() + 1, first_column_.end()}) ||
                                              !looks_like_number(first_column_.back())));
  }

  /// Where the last column is empty, the shape alone does not tell.
  bool has_labelled_side(const Cells& above) const {
    return used_width(above) == first_column_.size() + 1 || !looks_like_number(first_column_.back());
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
  Labels first_row_;
  Labels first_column_;
  std::vector<std::size_t> line_numbers_;
  std::vector<Cell> cells_;
  std::size_t used_ = 0;
  std::size_t shortest_ = max_dense_ranks + 2;
  bool has_gaps_ = false;
};

}  // namespace

MatrixFile read_dense_matrix(LineReader& lines, Separator separator, const Cells& above) {
  return DenseTable(lines, separator).matrix(above);
}

}  // namespace rankfit
