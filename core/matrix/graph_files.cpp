#include "core/matrix/graph_files.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "core/parameter.hpp"
#include "core/text.hpp"

namespace rankfit {
namespace {

constexpr std::uint64_t one_byte_each_way = 2;

/// Takes it off the text. Empty at the end.
std::string_view take_word(std::string_view& text) {
  const auto is_blank = [](char c) { return c == ' ' || c == '\t'; };
  const char* const start = std::ranges::find_if_not(text, is_blank);
  const char* const stop = std::find_if(start, text.end(), is_blank);
  text = {stop, text.end()};
  return {start, stop};
}

/// Up to three digits, each 0 or 1.
std::optional<std::uint64_t> parse_flags(std::string_view text) {
  const auto flags = parse_digits(text);
  return flags <= 111 && text.find_first_not_of("01") == std::string_view::npos ? flags : std::nullopt;
}

std::uint64_t parse_weight(std::string_view text, const LineReader& lines) {
  const FileValue weight = parse_file_value(text, {true}, lines);
  if (weight.fraction > 0)
    lines.fail(fmt::format("weight {} is not a whole number", quote(text)), "scale or round the weights");
  return weight.whole;
}

std::uint32_t parse_vertex(std::string_view text, std::uint32_t first, std::uint32_t vertices,
                           const LineReader& lines) {
  if (const auto number = parse_digits(text); number >= first && *number - first < vertices)
    return static_cast<std::uint32_t>(*number - first);
  return parse_number(text, first, first + vertices - 1, "vertex", lines.where());  // throws, with the cause
}

/// Checks that each arc has its reverse, and shares the weight between them.
MatrixFile undirected(std::vector<Flow> arcs, std::uint32_t vertices, std::uint64_t declared_arcs,
                      std::uint32_t first, const std::string& source) {
  if (arcs.size() != declared_arcs)
    throw InputError(
        {source},
        fmt::format("the graph lists {} neighbours, and its header calls for {}", arcs.size(), declared_arcs),
        "list each edge at both of its ends, or copy the file again if it was cut short");
  TrafficBuilder forwards(vertices, source);
  TrafficBuilder backwards(vertices, source);
  for (const Flow& arc : std::exchange(arcs, {})) {
    forwards.add(arc.from, arc.to, arc.volume.bytes, 0);
    backwards.add(arc.to, arc.from, arc.volume.bytes, 0);
  }
  Traffic traffic = std::move(forwards).finish();
  const std::vector<Flow> reversed = std::move(backwards).finish().flows;
  if (const auto [one, other] = std::ranges::mismatch(traffic.flows, reversed); one != traffic.flows.end()) {
    const auto [from, to] = std::pair(one->from, one->to) <= std::pair(other->from, other->to)
                                ? std::pair(one->from, one->to)
                                : std::pair(other->to, other->from);
    throw InputError({source},
                     fmt::format("vertex {0} has an edge to {1}, but {1} has none of that weight to {0}",
                                 from.value + first, to.value + first),
                     "list each edge at both of its ends, or give directed traffic as an edge list");
  }
  for (Flow& flow : traffic.flows)
    flow.volume.bytes = (flow.volume.bytes + (flow.from < flow.to ? 1 : 0)) / 2;
  std::erase_if(traffic.flows, [](const Flow& flow) { return flow.volume.bytes == 0; });
  return {std::move(traffic)};
}

/// Scotch lets lines break anywhere.
class Tokens {
 public:
  explicit Tokens(LineReader& lines) : lines_(lines) {}

  bool has_more() {
    while (trim(rest_).empty()) {
      const auto line = lines_.next();
      if (!line) return false;
      rest_ = without_remark(*line);
    }
    return true;
  }

  std::string_view next() {
    if (!has_more()) lines_.fail("the Scotch graph is truncated", "copy it again, or correct its header");
    return take_word(rest_);
  }

 private:
  LineReader& lines_;
  std::string_view rest_;
};

}  // namespace

std::optional<MetisHeader> MetisHeader::of(const Cells& cells) {
  if (cells.size() < 2 || cells.size() > 4) return std::nullopt;
  const auto vertices = parse_digits(cells[0]);
  const auto edges = parse_digits(cells[1]);
  const auto flags = parse_flags(cells.size() > 2 ? cells[2] : "0");
  const auto weights = parse_digits(cells.size() > 3 ? cells[3] : "1");
  if (!vertices || *vertices == 0 || !edges || !flags || !weights || *weights > max_dense_ranks)
    return std::nullopt;
  return MetisHeader{*vertices, *edges,
                     *flags / 100 + *flags / 10 % 10 * std::max<std::uint64_t>(1, *weights),
                     *flags % 10 == 1};
}

bool MetisHeader::fits(std::uint64_t rows, std::uint64_t width) const {
  if (rows > vertices || width < leading || (has_edge_weights && rows > 0 && (width - leading) % 2 != 0))
    return false;
  const std::uint64_t degree = (width - leading) / (has_edge_weights ? 2 : 1);
  return rows * degree == 2 * edges && (rows == 0 || degree < rows);
}

MatrixFile read_metis_graph(LineReader& lines) {
  Cells cells;
  const auto header = Separator().read_row(lines, cells) ? MetisHeader::of(cells) : std::nullopt;
  if (!header)
    lines.fail("this is not the header of a METIS graph",
               "give 'VERTICES EDGES', and '001' if the edges have weights");
  const std::uint32_t vertices = parse_number(cells[0], 1, max_ranks, "METIS vertex count", lines.where());
  const std::uint64_t edges = parse_entry_count(cells[1], "METIS edge count", lines);

  std::vector<Flow> arcs;                // from the number of the line, among those that are not empty
  std::vector<std::uint64_t> vertex_of;  // each such line, if the empty ones are vertices too
  std::size_t first_line = lines.line_number() + 1;
  while (const auto line = lines.next()) {
    std::string_view rest = without_remark(*line);
    if (rest.empty()) {
      ++first_line;
      continue;
    }
    if (vertex_of.size() == vertices)
      lines.fail(fmt::format("read as a METIS graph, the file has more than its {} vertices", vertices),
                 fmt::format("correct the header, or name another format with {}", Parameter::input_format));
    const Rank row(static_cast<std::uint32_t>(vertex_of.size()));
    vertex_of.push_back(lines.line_number() - first_line);
    for (std::uint64_t skipped = 0; skipped < header->leading; ++skipped)
      parse_weight(take_word(rest), lines);
    for (std::string_view word; !(word = take_word(rest)).empty();) {
      const Rank to(parse_vertex(word, 1, vertices, lines));
      if (header->has_edge_weights && (word = take_word(rest)).empty())
        lines.fail("the last neighbour on this line of the METIS graph has no weight",
                   fmt::format("add it, or name another format with {}", Parameter::input_format));
      arcs.push_back(
          {row, to, {header->has_edge_weights ? parse_weight(word, lines) : one_byte_each_way, 0}});
    }
  }
  // An empty line is a vertex without neighbours, unless each vertex has another line.
  if (vertex_of.size() < vertices) {
    if (!vertex_of.empty() && vertex_of.back() >= vertices)
      lines.fail(fmt::format("with its empty lines, the METIS graph has more than its {} vertices", vertices),
                 "keep only the empty lines that stand for vertices without neighbours");
    for (Flow& arc : arcs) arc.from = Rank(static_cast<std::uint32_t>(vertex_of[arc.from.value]));
  }
  return undirected(std::move(arcs), vertices, 2 * edges, 1, lines.path());
}

MatrixFile read_scotch_graph(LineReader& lines) {
  Tokens tokens(lines);
  if (tokens.next() != "0")
    lines.fail("this is not the start of a Scotch source graph", "start it with a line '0'");
  std::string_view word = tokens.next();
  const std::uint32_t vertices = parse_number(word, 1, max_ranks, "Scotch vertex count", lines.where());
  const std::uint64_t declared_arcs = parse_entry_count(tokens.next(), "Scotch arc count", lines);
  word = tokens.next();
  const std::uint32_t first = parse_number(word, 0, 1, "Scotch base", lines.where());
  const auto flags = parse_flags(word = tokens.next());
  if (!flags)
    lines.fail(quote(word) + " is not the flags of a Scotch graph",
               "give three digits, such as 010 for edge weights");

  std::vector<Flow> arcs;
  for (std::uint32_t vertex = 0; vertex < vertices; ++vertex) {
    const Rank from(*flags / 100 == 1 ? parse_vertex(tokens.next(), first, vertices, lines) : vertex);
    if (*flags % 10 == 1) parse_weight(tokens.next(), lines);
    for (std::uint64_t degree = parse_entry_count(tokens.next(), "degree", lines); degree > 0; --degree) {
      const std::uint64_t weight =
          *flags / 10 % 10 == 1 ? parse_weight(tokens.next(), lines) : one_byte_each_way;
      arcs.push_back({from, Rank(parse_vertex(tokens.next(), first, vertices, lines)), {weight, 0}});
    }
  }
  if (tokens.has_more())
    lines.fail(fmt::format("the Scotch graph has more than its {} vertices", vertices), "correct the header");
  return undirected(std::move(arcs), vertices, declared_arcs, first, lines.path());
}

}  // namespace rankfit
