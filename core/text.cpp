#include "core/text.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <charconv>

namespace rankfit {

std::string_view trim(std::string_view text) {
  const std::size_t first = text.find_first_not_of(blanks);
  if (first == std::string_view::npos) return {};
  return text.substr(first, text.find_last_not_of(blanks) - first + 1);
}

std::string lowercase(std::string_view text) {
  std::string lower(text);
  for (char& c : lower) {
    if (c >= 'A' && c <= 'Z') c = static_cast<char>(c - 'A' + 'a');
  }
  return lower;
}

std::string_view strip_comment(std::string_view line) { return trim(line.substr(0, line.find('#'))); }

std::vector<std::string_view> words(std::string_view text, std::string_view separators) {
  std::vector<std::string_view> found;
  found.reserve(4);
  std::size_t begin = text.find_first_not_of(separators);
  while (begin != std::string_view::npos) {
    const std::size_t end = text.find_first_of(separators, begin);
    found.push_back(text.substr(begin, end - begin));
    begin = text.find_first_not_of(separators, end);
  }
  return found;
}

bool is_among(std::string_view name, std::string_view names) {
  const auto list = words(names);
  return std::ranges::find(list, name) != list.end();
}

std::vector<std::string_view> split(std::string_view text, char separator) {
  std::vector<std::string_view> pieces;
  for (std::size_t end = text.find(separator); end != std::string_view::npos; end = text.find(separator)) {
    pieces.push_back(trim(text.substr(0, end)));
    text.remove_prefix(end + 1);
  }
  pieces.push_back(trim(text));
  return pieces;
}

std::optional<std::uint64_t> parse_digits(std::string_view text) {
  std::uint64_t value = 0;
  const char* end = text.data() + text.size();
  const auto [stop, error] = std::from_chars(text.data(), end, value);
  if (error != std::errc() || stop != end) return std::nullopt;
  return value;
}

std::uint32_t parse_number(std::string_view text, std::uint32_t least, std::uint32_t most,
                           std::string_view what, const Where& where) {
  const auto value = parse_digits(text);
  if (value && *value >= least && *value <= most) return static_cast<std::uint32_t>(*value);
  std::string_view fault = "is not a whole number";
  if (value) fault = "is out of range";
  if (text.starts_with('-') && parse_digits(text.substr(1))) fault = "is negative";
  throw InputError(where, fmt::format("{} {} {}", what, quote(text), fault),
                   fmt::format("give a whole number from {} to {}", least, most));
}

void require_within(std::uint32_t number, std::uint32_t least, std::uint32_t most, std::string_view what,
                    const Where& where) {
  if (number < least || number > most) parse_number(std::to_string(number), least, most, what, where);
}

std::string format_ranges(std::span<const std::uint32_t> numbers) {
  std::string text;
  for (std::size_t first = 0; first < numbers.size();) {
    std::size_t last = first;
    while (last + 1 < numbers.size() && numbers[last + 1] == numbers[last] + 1) ++last;
    text += fmt::format("{}{}", first == 0 ? "" : ",", numbers[first]);
    if (last > first) text += fmt::format("-{}", numbers[last]);
    first = last + 1;
  }
  return text;
}

std::vector<std::uint32_t> parse_ranges(std::string_view text, std::uint32_t limit, std::string_view what,
                                        const Where& where) {
  std::vector<std::uint32_t> numbers;
  for (const std::string_view range : words(text, ",")) {
    const std::size_t dash = range.find('-', 1);
    const std::uint32_t first = parse_number(range.substr(0, dash), 0, limit - 1, what, where);
    const std::uint32_t last = dash == std::string_view::npos
                                   ? first
                                   : parse_number(range.substr(dash + 1), first, limit - 1, what, where);
    if (numbers.size() + (last - first) >= limit)
      throw InputError(where, fmt::format("{} has more than {} numbers", quote(text), limit),
                       "name each once");
    for (std::uint32_t number = first; number <= last; ++number) numbers.push_back(number);
  }
  return numbers;
}

std::string counted(std::size_t count, std::string_view noun) {
  return fmt::format("{} {}{}", count, noun, count == 1 ? "" : "s");
}

std::string printable(std::string_view text) {
  std::string shown;
  for (const char c : text) {
    const auto code = static_cast<unsigned char>(c);
    if (code < 0x20 || code == 0x7f) {
      shown += fmt::format("\\x{:02x}", code);
    } else {
      shown += c;
    }
  }
  return shown;
}

std::string quote(std::string_view text) {
  constexpr std::size_t longest = 60;
  // fmt's debug form also escapes broken UTF-8 and invisible characters.
  const std::string escaped = fmt::format("{:?}", text.substr(0, longest));
  return fmt::format("'{}{}'", escaped.substr(1, escaped.size() - 2), text.size() > longest ? "..." : "");
}

/// How many letters must be added, dropped, changed or swapped with the next.
static std::size_t edit_distance(std::string_view a, std::string_view b) {
  std::vector steps(a.size() + 1, std::vector<std::size_t>(b.size() + 1));
  for (std::size_t i = 0; i <= a.size(); ++i) {
    for (std::size_t j = 0; j <= b.size(); ++j) {
      steps[i][j] = i == 0 || j == 0 ? i + j
                                     : std::min({steps[i - 1][j] + 1, steps[i][j - 1] + 1,
                                                 steps[i - 1][j - 1] + (a[i - 1] == b[j - 1] ? 0 : 1)});
      if (i > 1 && j > 1 && a[i - 1] == b[j - 2] && a[i - 2] == b[j - 1])
        steps[i][j] = std::min(steps[i][j], steps[i - 2][j - 2] + 1);
    }
  }
  return steps.back().back();
}

std::optional<std::string_view> nearest_to(std::string_view name,
                                           const std::vector<std::string_view>& valid) {
  const std::string typed = lowercase(trim(name).substr(0, 100));
  const auto distance = [&](std::string_view one) { return edit_distance(typed, one); };
  const auto nearest = std::ranges::min_element(valid, {}, distance);
  const bool is_near =
      nearest != valid.end() && 2 * distance(*nearest) < std::max(typed.size(), nearest->size());
  return is_near ? std::optional(*nearest) : std::nullopt;
}

std::string choose_among(std::string_view name, const std::vector<std::string_view>& valid) {
  const auto nearest = nearest_to(name, valid);
  return fmt::format("use one of: {}{}", fmt::join(valid, " "),
                     nearest ? fmt::format("; did you mean '{}'?", *nearest) : "");
}

std::string percent_encoded(std::string_view bytes) {
  std::string text;
  for (const unsigned char byte : bytes) {
    if (byte < ' ' || byte > '~' || byte == '%') {
      text += fmt::format("%{:02x}", byte);
    } else {
      text += static_cast<char>(byte);
    }
  }
  return text;
}

std::string percent_decoded(std::string_view text) {
  std::string bytes;
  for (std::size_t at = 0; at < text.size(); ++at) {
    auto byte = static_cast<std::uint8_t>(text[at]);
    const char* digits = text.data() + at + 1;
    if (byte == '%' && at + 2 < text.size() &&
        std::from_chars(digits, digits + 2, byte, 16).ptr == digits + 2)
      at += 2;
    bytes += static_cast<char>(byte);
  }
  return bytes;
}

std::string shell_word(std::string_view word) {
  constexpr std::string_view harmless =
      "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789%+,-./:=@_";
  if (!word.empty() && word.find_first_not_of(harmless) == std::string_view::npos) return std::string(word);
  std::string quoted = "'";
  for (const char c : word) {
    if (c == '\'') {
      quoted += "'\\''";
    } else if (printable({&c, 1}).size() > 1) {
      quoted += fmt::format("'$'{}''", printable({&c, 1}));
    } else {
      quoted += c;
    }
  }
  return quoted + "'";
}

}  // namespace rankfit
