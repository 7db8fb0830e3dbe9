#include "measure/quality/suite.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <charconv>
#include <filesystem>
#include <fstream>
#include <iterator>
#include <map>

#include "core/io/line_reader.hpp"
#include "core/text.hpp"

namespace rankfit {
namespace {

constexpr double default_tolerance = 0.01;
constexpr std::uintmax_t max_suite_bytes = 16 << 20;
constexpr std::string_view byte_order_mark = "\xEF\xBB\xBF";
constexpr std::string_view case_remedy =
    "write a case as: NAME COST INPUT MACHINE-OPTIONS, with '-' for a cost that is not yet known, "
    "and start a title with '#'";

struct Word {
  std::string text;
  std::size_t column;
  std::size_t length;
};

/// Quotes keep blanks in a word, and a '#' at the start of one begins a comment.
std::vector<Word> words_of(std::string_view line, const Where& where) {
  std::vector<Word> found;
  const auto is_blank = [&](std::size_t i) {
    return std::string_view(" \t\r\n").find(line[i]) != std::string_view::npos;
  };
  for (std::size_t i = line.starts_with(byte_order_mark) ? byte_order_mark.size() : 0;
       i < line.size() && line[i] != '#'; ++i) {
    if (is_blank(i)) continue;
    Word& word = found.emplace_back(Word{"", i, 0});
    for (; i < line.size() && !is_blank(i); ++i) {
      if (line[i] != '"' && line[i] != '\'') {
        word.text += line[i];
        continue;
      }
      const std::size_t close = line.find(line[i], i + 1);
      if (close == std::string_view::npos)
        throw InputError(where, "a quotation is not closed", "close it on the same line");
      word.text += line.substr(i + 1, close - i - 1);
      i = close;
    }
    word.length = i - word.column;
  }
  return found;
}

/// As `map` prints it, with or without the commas.
std::optional<WideCount> parse_cost(const std::string& text, const Where& where) {
  if (text == "-") return std::nullopt;
  const std::vector<std::string_view> groups = split(text, ',');
  WideCount cost = 0;
  for (std::size_t i = 0; i < groups.size(); ++i) {
    if (groups[i].empty() || groups[i].find_first_not_of("0123456789") != std::string_view::npos ||
        (i > 0 && groups[i].size() != 3) || std::ranges::count_if(text, ::isdigit) > 38)
      throw InputError(where, quote(text) + " is not a cost in whole digits", case_remedy);
    for (const char digit : groups[i]) cost = 10 * cost + (digit - '0');
  }
  return cost;
}

double parse_tolerance(const std::string& text, const Where& where) {
  double percent = -1;
  const std::string_view rest(std::from_chars(text.data(), text.data() + text.size(), percent).ptr);
  if (percent >= 0 && percent <= 1000 && (rest == "%" || (rest.empty() && percent == 0)))
    return percent / 100;
  throw InputError(where, quote(text) + " is not a tolerance",
                   "give it in percent, with the sign, as in 'tolerance 0.5%'");
}

/// The value of a line such as "tolerance 1%" or "Tolerance = 1 %".
std::optional<std::string> setting(std::string_view key, const std::vector<Word>& words) {
  std::string text;
  for (const Word& word : words) text += word.text + " ";
  if (!lowercase(text).starts_with(key) ||
      std::string_view(" :=").find(text[key.size()]) == std::string_view::npos)
    return std::nullopt;
  text.erase(0, text.find_first_not_of(" :=", key.size()));
  std::erase(text, ' ');
  return text;
}

std::vector<std::string> lines_with_ends(const std::string& path) {
  LineReader(path).next();  // says why a file cannot be read as text
  if (std::error_code failure; std::filesystem::file_size(path, failure) > max_suite_bytes)
    throw InputError({path}, "this is not a regular file of at most 16 MiB", "give a suite file");
  std::ifstream file(path, std::ios::binary);
  const std::string text(std::istreambuf_iterator<char>(file), {});
  std::vector<std::string> lines(1);
  for (std::size_t i = 0; i < text.size(); ++i) {
    lines.back() += text[i];
    if (text[i] == '\n' || (text[i] == '\r' && text[i + 1] != '\n')) lines.emplace_back();
  }
  return lines;
}

}  // namespace

CostChange cost_change_of(const SuiteCase& entry, WideCount cost) {
  if (!entry.stored_cost) return CostChange::not_stored;
  const WideCount stored = *entry.stored_cost;
  const WideCount difference = std::max(cost, stored) - std::min(cost, stored);
  if (static_cast<double>(difference) <= static_cast<double>(stored) * entry.tolerance)
    return CostChange::same;
  return cost > stored ? CostChange::worse : CostChange::better;
}

Suite::Suite(const std::string& path) : lines_(lines_with_ends(path)) {
  double tolerance = default_tolerance;
  std::optional<Where> unused_tolerance;
  std::map<std::string, std::size_t> line_of_name;
  for (std::size_t line = 0; line < lines_.size(); ++line) {
    const Where where{path, line + 1};
    const std::vector<Word> words = words_of(lines_[line], where);
    if (words.empty()) continue;
    if (const auto version = setting("version", words)) {
      if (*version != "1")
        throw InputError(where, "the suite has version " + quote(*version), "this rankfit reads version 1");
    } else if (const auto text = setting("tolerance", words)) {
      tolerance = parse_tolerance(*text, where);
      unused_tolerance = where;
    } else if (words.size() < 3) {
      throw InputError(where, "the line is neither a case nor a setting", case_remedy);
    } else {
      cases_.push_back({words[0].text,
                        parse_cost(words[1].text, where),
                        {},
                        tolerance,
                        where,
                        words[1].column,
                        words[1].length});
      for (const Word& word : std::span(words).subspan(2)) cases_.back().arguments.push_back(word.text);
      if (const auto [entry, is_new] = line_of_name.try_emplace(words[0].text, where.line); !is_new)
        throw InputError(where,
                         fmt::format("line {} has the name {} too", entry->second, quote(entry->first)),
                         "give each case its own");
      unused_tolerance.reset();
    }
  }
  if (cases_.empty()) throw InputError({path}, "the suite has no cases", case_remedy);
  if (unused_tolerance)
    throw InputError(*unused_tolerance, "no case follows this tolerance",
                     "put it above the cases that it is for");
}

void Suite::write_updated(std::ostream& out, std::span<const WideCount> costs) const {
  std::vector<std::string> lines = lines_;
  for (std::size_t i = 0; i < cases_.size(); ++i) {
    const SuiteCase& entry = cases_[i];
    std::string& line = lines[entry.where.line - 1];
    // The cost takes over the blanks after it, all but one, so that the columns stay in line.
    const std::size_t room =
        std::max(entry.cost_length + 1,
                 line.find_first_not_of(' ', entry.cost_column + entry.cost_length) - entry.cost_column) -
        1;
    line.replace(entry.cost_column, room, fmt::format("{:<{}}", costs[i], room));
  }
  for (const std::string& line : lines) out << line;
}

}  // namespace rankfit
