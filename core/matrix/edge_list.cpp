#include "core/matrix/edge_list.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "core/matrix/graph_files.hpp"
#include "core/parameter.hpp"
#include "core/text.hpp"

namespace rankfit {
namespace {

constexpr std::string_view sender_words = "sender source src from origin";
constexpr std::string_view receiver_words = "receiver recipient target destination dest dst to";
constexpr std::string_view bytes_words = "bytes nbytes byte";
constexpr std::string_view value_words = "weight value volume size";

/// The columns that have one of these words in their name, as "src_rank" and "Bytes Sent" do.
std::vector<std::size_t> columns_with(const Cells& header, std::string_view wanted) {
  const auto keywords = words(wanted);
  std::vector<std::size_t> found;
  for (std::size_t column = 0; column < header.size(); ++column) {
    std::string name = lowercase(header[column]);
    if (name.ends_with("rank")) name.insert(name.size() - 4, " ");
    const auto parts = words(name, " _-.()[]");
    if (std::ranges::find_first_of(parts, keywords) != parts.end()) found.push_back(column);
  }
  return found;
}

/// Of several, such as "src_host" and "src_rank", the one that speaks of ranks.
std::optional<std::size_t> end_column(const Cells& header, std::string_view names) {
  std::vector<std::size_t> found = columns_with(header, names);
  const std::vector<std::size_t> of_ranks = columns_with(header, "rank");
  if (found.size() > 1)
    std::erase_if(found, [&](std::size_t one) { return std::ranges::count(of_ranks, one) == 0; });
  return found.size() == 1 ? std::optional(found.front()) : std::nullopt;
}

Rank parse_end(std::string_view text, const MatrixOptions& options, const LineReader& lines) {
  const std::uint32_t first = options.first_rank.value_or(0);
  const std::uint32_t last = options.ranks.value_or(max_ranks) - (options.first_rank == 0 ? 1 : 0);
  // NumPy writes all columns as floats.
  const FileValue number = parse_file_value(text, {}, lines, "the number of a rank");
  if (number.fraction > 0 || number.whole < first || number.whole > last)
    lines.fail(fmt::format("there is no rank {}", quote(text)),
               fmt::format("give whole numbers from {} to {}, or check {} and {}", first, last,
                           Parameter::first_rank, Parameter::ranks));
  return Rank(static_cast<std::uint32_t>(number.whole) - first);
}

}  // namespace

bool starts_with_receiver(std::string_view name) {
  const auto parts = words(name, " /\\");
  return !parts.empty() && !columns_with({parts.front()}, receiver_words).empty();
}

EdgeColumns EdgeColumns::in_order(std::size_t width, std::size_t first, const Cells& header,
                                  const Where& where) {
  for (const auto& [names, place] : {std::pair(sender_words, first),
                                     {receiver_words, first + 1},
                                     {bytes_words, first + 2},
                                     {value_words, first + 2}}) {
    for (const std::size_t named :
         used_width(header) == width ? columns_with(header, names) : std::vector<std::size_t>()) {
      if (named != place)
        throw InputError(where,
                         fmt::format("the header has {} in column {}, but does not name both ends",
                                     quote(header[named]), named + 1),
                         "name the columns 'sender', 'receiver' and 'bytes'");
    }
  }
  const auto column = [&](std::size_t number) {
    return number < width ? std::optional(number) : std::nullopt;
  };
  return {width, first, first + 1, column(first + 2), column(first + 3)};
}

std::optional<EdgeColumns> EdgeColumns::named(const Cells& header, const Cells& row, const Where& where) {
  constexpr std::size_t most_columns = 256;
  if (header.size() > most_columns) return std::nullopt;
  Cells names = header;
  const bool counts_rows = used_width(row) == used_width(header) + 1 && row.front() == "1";
  if (counts_rows) names.insert(names.begin(), "");
  names.resize(std::max(used_width(names), std::min(names.size(), used_width(row))));
  const auto sender = end_column(names, sender_words);
  const auto receiver = end_column(names, receiver_words);
  if (!sender || !receiver || sender == receiver || row.size() < names.size() ||
      used_width(row) > names.size())
    return std::nullopt;

  EdgeColumns columns{names.size(), *sender, *receiver};
  columns.counts_rows = counts_rows;
  columns.names.assign(header.begin(), header.end());
  std::vector<std::size_t> others;
  for (std::size_t column = 0; column < names.size(); ++column) {
    const bool is_index = names[column].empty() || names[column].starts_with("Unnamed");
    if (column != sender && column != receiver && !is_index) others.push_back(column);
  }
  const auto others_with = [&](std::string_view wanted) {
    std::vector<std::size_t> found = columns_with(names, wanted);
    std::erase_if(found, [&](std::size_t column) { return std::ranges::count(others, column) == 0; });
    return found;
  };
  std::vector<std::size_t> values = others_with(bytes_words);
  if (values.empty()) values = others_with(value_words);
  const bool is_of_bytes = !values.empty() && others_with("kb mb gb kib mib gib").empty();
  if (values.empty()) values = others;
  if (values.size() > 1)
    throw InputError(
        where,
        fmt::format("both {} and {} may hold the traffic", quote(names[values[0]]), quote(names[values[1]])),
        "keep one column of bytes, and name it 'bytes'");
  if (values.empty()) return columns;
  columns.bytes = values.front();
  if (!is_of_bytes)
    columns.note = fmt::format("the column {} is read as bytes", quote(names[values.front()]));
  std::erase(others, values.front());
  if (const auto counts = others_with("messages msgs count calls"); counts.size() == 1)
    columns.messages = counts.front();
  return columns;
}

MatrixFile read_edge_list(LineReader& lines, Separator separator, const EdgeColumns& columns,
                          const MatrixOptions& options, bool may_be_metis) {
  Entries entries(lines.path());
  std::uint32_t least = max_ranks;
  std::uint32_t most = 0;
  std::optional<MetisHeader> metis;
  std::uint64_t rows = 0;
  for (Cells cells; separator.read_row(lines, cells);) {
    if (std::ranges::equal(cells, columns.names)) continue;  // of files that were joined
    if (cells.size() < columns.width || used_width(cells) > columns.width)
      lines.fail(fmt::format("the row has {}, and the edge list has {}", counted(used_width(cells), "cell"),
                             columns.width),
                 fmt::format("correct the row, or name another format with {}", Parameter::input_format));
    if (rows++ == 0 && may_be_metis) metis = MetisHeader::of(cells);
    if (columns.counts_rows && parse_digits(cells.front()) != rows)
      lines.fail("the rows have a cell more than the header, and the first does not count them",
                 "name every column, and save numbers without thousands separators");
    const Rank from = parse_end(cells[columns.sender], options, lines);
    const Rank to = parse_end(cells[columns.receiver], options, lines);
    least = std::min({least, from.value, to.value});
    most = std::max({most, from.value, to.value});
    entries.add(
        from, to,
        columns.bytes ? parse_file_value(cells[*columns.bytes], separator.numbers(), lines) : FileValue{1},
        columns.messages
            ? parse_file_value(cells[*columns.messages], separator.numbers(), lines, "the messages sent")
                  .whole
            : 0);
  }
  const Where file{lines.path()};
  if (metis && metis->fits(rows - 1, columns.width))
    throw InputError(
        file, "this may be a METIS graph or an edge list",
        fmt::format("add {} metis or {} edges", Parameter::input_format, Parameter::input_format));
  if (metis && columns.width == 2 && metis->edges == rows - 1)
    throw InputError(file, "the first row may count the vertices and edges",
                     fmt::format("remove it if so, or else add {} edges", Parameter::input_format));
  if (rows == 0)
    throw InputError(file, "the edge list has no rows", "give 'sender,receiver,bytes' on each line");
  if (!options.first_rank && least > 0)
    throw InputError(file, "no row has rank 0, so the ranks may count from 0 or from 1",
                     fmt::format("add {} 1 or {} 0", Parameter::first_rank, Parameter::first_rank));
  const std::uint32_t ranks = options.ranks.value_or(std::min(most + 1, max_ranks));
  if (most >= ranks)
    throw InputError(
        file, fmt::format("it has both rank 0 and rank {}, which makes more than {} ranks", most, ranks),
        fmt::format("check the file, and {}", Parameter::ranks));
  MatrixFile result = std::move(entries).finish(ranks);
  if (!columns.bytes) result.notes.emplace_back("the edge list has no bytes, so each row counts as one");
  if (!columns.note.empty()) result.notes.push_back(columns.note);
  return result;
}

}  // namespace rankfit
