#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "core/error.hpp"

namespace rankfit {

inline constexpr std::string_view blanks = " \t";

std::string_view trim(std::string_view text);
std::string lowercase(std::string_view text);

/// The trimmed text before the first '#'.
std::string_view strip_comment(std::string_view line);

/// The runs of characters between separators; there are no empty ones.
std::vector<std::string_view> words(std::string_view text, std::string_view separators = blanks);

/// Whether `name` is one of the blank-separated `names`.
bool is_among(std::string_view name, std::string_view names);

/// Every trimmed piece between separators, the empty ones too.
std::vector<std::string_view> split(std::string_view text, char separator);

/// The value of plain decimal digits, if that is all the text holds and it fits.
std::optional<std::uint64_t> parse_digits(std::string_view text);

/// Reads a whole number from `least` to `most`. `what` names it in the error.
std::uint32_t parse_number(std::string_view text, std::uint32_t least, std::uint32_t most,
                           std::string_view what, const Where& where);

/// The same check, for a number whose range was not known when it was read.
void require_within(std::uint32_t number, std::uint32_t least, std::uint32_t most, std::string_view what,
                    const Where& where);

/// "0-3,8" for 0 1 2 3 8. The order is kept.
std::string format_ranges(std::span<const std::uint32_t> numbers);

/// The reverse, in the order written. The numbers are below `limit`, and there are no more than that.
std::vector<std::uint32_t> parse_ranges(std::string_view text, std::uint32_t limit, std::string_view what,
                                        const Where& where);

/// "1 host", "2 hosts".
std::string counted(std::size_t count, std::string_view noun);

/// The text with control characters escaped, so that it cannot drive a terminal.
std::string printable(std::string_view text);

/// The user's text for a message: printable, in quotes, and cut short if it is long.
std::string quote(std::string_view text);

/// With '%' and two hex digits for each byte that is not plain ASCII, so that JSON can hold any name.
std::string percent_encoded(std::string_view bytes);
std::string percent_decoded(std::string_view text);

/// The word as a POSIX shell must be given it.
std::string shell_word(std::string_view word);

/// The one that was probably meant, if any is like it.
std::optional<std::string_view> nearest_to(std::string_view name, const std::vector<std::string_view>& valid);

/// The remedy for a name that is none of these: all of them, and the nearest if one is near.
std::string choose_among(std::string_view name, const std::vector<std::string_view>& valid);

/// The row of a table that has this `name`, in any letter case. The error lists the valid names.
template <class Table>
const auto& find_by_name(const Table& table, std::string_view name, std::string_view what,
                         const Where& where) {
  const std::string wanted = lowercase(trim(name));
  std::vector<std::string_view> names;
  for (const auto& row : table) {
    if (row.name == wanted) return row;
    names.emplace_back(row.name);
  }
  throw InputError(where, std::string("unknown ").append(what).append(" ").append(quote(name)),
                   choose_among(name, names));
}

}  // namespace rankfit
