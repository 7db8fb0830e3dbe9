#include <algorithm>
#include <array>
#include <random>
#include <string>
#include <string_view>

// Most changes of single bytes only break the syntax. These keep it, and so reach the checks behind it.

namespace {

using Dice = std::minstd_rand;

struct Piece {
  std::size_t start = 0;
  std::size_t size = 0;
};

/// A run of these letters, at a random place. Empty if there is none from there on.
Piece run_of(const std::string& text, std::string_view letters, Dice& dice) {
  const std::size_t inside = text.find_first_of(letters, dice() % text.size());
  if (inside == std::string::npos) return {};
  const std::size_t start = text.find_last_not_of(letters, inside) + 1;
  return {start, std::min(text.find_first_not_of(letters, inside), text.size()) - start};
}

Piece some_line(const std::string& text, Dice& dice) {
  const std::size_t start = text.rfind('\n', dice() % text.size()) + 1;
  return {start, std::min(text.find('\n', start), text.size() - 1) + 1 - start};
}

/// What stands between a pair of brackets or quotes.
Piece enclosed(const std::string& text, Dice& dice) {
  const std::size_t open = text.find_first_of("[{\"", dice() % text.size());
  if (open == std::string::npos) return {};
  const char closer = text[open] == '[' ? ']' : text[open] == '{' ? '}' : '"';
  int depth = 0;
  for (std::size_t at = open + 1; at < text.size(); ++at) {
    if (text[at] == closer && depth-- == 0) return {open + 1, at - open - 1};
    if (text[at] == text[open]) ++depth;
  }
  return {};
}

std::string odd_number(Dice& dice) {
  constexpr std::array others{"-1", "0.5", "1e308", "-1e308", "1e-320", "18446744073709551615", "null"};
  constexpr std::array bits{8, 16, 20, 31, 32, 40, 53, 61, 62, 63};
  if (dice() % 2 == 0) return std::to_string(dice() % 5);
  if (dice() % 4 == 0) return others[dice() % others.size()];
  const std::uint64_t power = std::uint64_t{1} << bits[dice() % bits.size()];
  return std::to_string(power - dice() % 2);
}

void change(std::string& text, Dice& dice) {
  constexpr std::string_view letters = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ_-";
  const auto put = [&](Piece piece, const std::string& other) {
    text.replace(piece.start, piece.size, other);
  };
  const auto copy_of = [&](Piece piece) { return text.substr(piece.start, piece.size); };
  switch (dice() % 10) {
    case 0:
      return put(some_line(text, dice), "");
    case 1:
      return put({some_line(text, dice).start, 0}, copy_of(some_line(text, dice)));
    case 2:
      return put(enclosed(text, dice), "");
    case 3:
      return put(run_of(text, letters, dice), copy_of(run_of(text, letters, dice)));
    default:
      return put(run_of(text, "0123456789.", dice), odd_number(dice));
  }
}

}  // namespace

extern "C" std::size_t LLVMFuzzerMutate(char* data, std::size_t size, std::size_t most);

extern "C" std::size_t LLVMFuzzerCustomMutator(char* data, std::size_t size, std::size_t most,
                                               unsigned seed) {
  Dice dice(seed);
  if (size == 0 || dice() % 4 == 0) return LLVMFuzzerMutate(data, size, most);
  std::string text(data, size);
  change(text, dice);
  return text.empty() ? size : text.copy(data, most);
}
