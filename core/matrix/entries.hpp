#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "core/io/line_reader.hpp"
#include "core/traffic.hpp"

namespace rankfit {

inline constexpr std::uint32_t max_dense_ranks = 1U << 16;
inline constexpr std::uint64_t max_entries = std::uint64_t{max_dense_ranks} * max_dense_ranks;

struct InputFormat {
  std::string_view name;
};

/// What the user says of a file that does not tell it.
struct MatrixOptions {
  std::optional<InputFormat> format;
  std::optional<std::uint32_t> first_rank;
  std::optional<std::uint32_t> ranks;
};

/// The traffic of a file that another program wrote.
struct MatrixFile {
  Traffic traffic;
  std::vector<std::string> notes{};  // on how it was read
};

/// A number as a file has it.
struct FileValue {
  std::uint64_t whole = 0;
  double fraction = 0;

  bool is_zero() const { return whole == 0 && fraction == 0; }
};

/// How a file writes its numbers.
struct NumberStyle {
  bool point_may_group = false;  // so that 2.000 may be two thousand
  bool comma_may_be_decimal = false;
};

/// Reads a number from 0 to `most`. `meaning` says in the errors what it stands for.
FileValue parse_file_value(std::string_view text, NumberStyle style, const LineReader& lines,
                           std::string_view meaning = "the bytes sent", std::uint64_t most = max_volume);

/// Refuses a header that claims more than `max_entries`.
std::uint64_t parse_entry_count(std::string_view text, std::string_view what, const LineReader& lines);

/// Sums a file's entries. Their fractions are rounded where that hardly matters; else all are scaled up.
class Entries {
 public:
  explicit Entries(const std::string& source) : source_(source), whole_(max_ranks, source) {}

  void add(Rank from, Rank to, FileValue bytes, std::uint64_t messages = 0);
  MatrixFile finish(std::uint32_t ranks) &&;

 private:
  struct Fraction {
    Rank from;
    Rank to;
    double value;
  };

  std::string source_;
  TrafficBuilder whole_;
  std::vector<Fraction> fractions_;
  double total_ = 0;
};

}  // namespace rankfit
