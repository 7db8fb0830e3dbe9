#pragma once

#include <deque>
#include <memory>
#include <optional>
#include <string>
#include <string_view>

#include "core/error.hpp"

struct gzFile_s;

namespace rankfit {

inline constexpr std::size_t max_line_bytes = std::size_t{64} << 20;
/// Of a file that describes a machine, and is read as a whole.
inline constexpr std::size_t max_description_bytes = std::size_t{16} << 20;

/// Reads a text file or pipe once, line by line, and decompresses it if it is gzip-compressed. Lines end in
/// LF, CRLF or CR; a UTF-8 byte-order mark is dropped. A returned view lasts until the next call of `next`.
class LineReader {
 public:
  explicit LineReader(std::string path);

  /// Reads a text that a program printed. `source` is named in errors.
  LineReader(std::string source, std::string text);

  static LineReader of_standard_input();

  /// The next line that is not blank, trimmed; nothing at the end of the file.
  std::optional<std::string_view> next();

  /// The same, without comments that start with '#'.
  std::optional<std::string_view> next_uncommented();

  /// The whole line that `next` will come to after `skipped` others.
  std::optional<std::string_view> peek(std::size_t skipped = 0);

  /// Passes over titles and their underlining, if a line that `starts_content` follows them. A line with '='
  /// or with the opening of JSON or XML is no title, so that a mistyped definition is never dropped.
  void skip_titles(bool (*starts_content)(std::string_view line));

  /// All the remaining lines, each at its own number. Refuses more than `most_bytes`.
  std::string rest(std::size_t most_bytes);

  /// The current line with its blanks, for formats in which they count.
  std::string_view whole_line() const { return line_.text; }

  /// Makes `next` return the current line once more.
  void put_back() { repeat_ = true; }

  /// Whether the file ends inside the current line.
  bool line_is_unterminated() const { return line_.is_unterminated; }

  const std::string& path() const { return path_; }
  std::size_t line_number() const { return line_.number; }
  /// With the blank ones, and those that `peek` has seen.
  std::size_t lines_read() const { return lines_read_; }
  Where where() const { return {path_, line_.number}; }

  [[noreturn]] void fail(std::string_view cause, std::string_view remedy) const {
    throw InputError(where(), cause, remedy);
  }

 private:
  struct Line {
    std::string text;
    std::size_t number = 0;
    bool is_unterminated = false;
  };

  void open(int descriptor);
  bool has_bytes();
  bool read_line(Line& line);

  std::string path_;
  std::shared_ptr<gzFile_s> file_;
  std::string bytes_;
  std::size_t used_bytes_ = 0;
  std::size_t lines_read_ = 0;
  Line line_;
  std::deque<Line> ahead_;
  bool repeat_ = false;
};

}  // namespace rankfit
