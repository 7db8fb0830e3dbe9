#include "core/io/line_reader.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <unistd.h>
#include <zlib.h>

#include <algorithm>
#include <cerrno>
#include <cstring>
#include <utility>

#include "core/text.hpp"

namespace rankfit {

LineReader::LineReader(std::string path) : path_(std::move(path)) {
  open(::open(path_.c_str(), O_RDONLY | O_CLOEXEC));
}

LineReader::LineReader(std::string source, std::string text)
    : path_(std::move(source)), bytes_(std::move(text)) {}

LineReader LineReader::of_standard_input() {
  LineReader lines("standard input", "");
  lines.open(::fcntl(STDIN_FILENO, F_DUPFD_CLOEXEC, 0));
  return lines;
}

void LineReader::open(int descriptor) {
  if (descriptor < 0) fail(fmt::format("cannot open it ({})", std::strerror(errno)), "check the path");
  file_.reset(::gzdopen(descriptor, "r"), ::gzclose);
  if (!file_) throw std::bad_alloc();
}

bool LineReader::has_bytes() {
  constexpr unsigned batch = 1 << 16;
  if (used_bytes_ < bytes_.size()) return true;
  if (!file_) return false;
  bytes_.resize(batch);
  bytes_.resize(std::max(0, ::gzread(file_.get(), bytes_.data(), batch)));
  used_bytes_ = 0;
  int status = Z_OK;
  ::gzerror(file_.get(), &status);
  if (status == Z_ERRNO)
    throw InputError({path_}, fmt::format("cannot read it ({})", std::strerror(errno)),
                     "name a readable file");
  if (status != Z_OK) throw InputError({path_}, "the gzip file is truncated or damaged", "copy it again");
  return !bytes_.empty();
}

bool LineReader::read_line(Line& line) {
  while (has_bytes()) {
    line.text.clear();
    line.number = ++lines_read_;
    line.is_unterminated = true;
    while (line.is_unterminated && has_bytes()) {
      const char* const start = bytes_.data() + used_bytes_;
      const char* const end = bytes_.data() + bytes_.size();
      const char* const stop = start + std::strcspn(start, "\n\r");  // or at a null, as after the last byte
      if (line.text.size() + (stop - start) > max_line_bytes)
        throw InputError({path_, line.number},
                         fmt::format("the line is longer than {} MiB", max_line_bytes >> 20),
                         "check that this is the right file");
      line.text.append(start, stop);
      used_bytes_ += stop - start;
      if (stop == end) continue;
      const char ending = bytes_[used_bytes_++];
      if (ending == 0 && (line.text.starts_with("PK\3\4") || line.text.starts_with("\xD0\xCF\x11\xE0")))
        throw InputError({path_}, "this is a spreadsheet's own file, or an archive",
                         "save it as CSV, or unpack it");
      if (ending == 0)
        throw InputError({path_, line.number}, "this is not UTF-8 text",
                         "save it as UTF-8 if it is UTF-16, or decompress it");
      if (ending == '\r' && has_bytes() && bytes_[used_bytes_] == '\n') ++used_bytes_;
      line.is_unterminated = false;
    }
    constexpr std::string_view byte_order_mark = "\xEF\xBB\xBF";
    if (line.text.starts_with(byte_order_mark)) line.text.erase(0, byte_order_mark.size());
    if (!trim(line.text).empty()) return true;
  }
  return false;
}

std::optional<std::string_view> LineReader::next() {
  if (std::exchange(repeat_, false) && !trim(line_.text).empty()) return trim(line_.text);
  if (!ahead_.empty()) {
    line_ = std::move(ahead_.front());
    ahead_.pop_front();
  } else if (!read_line(line_)) {
    line_.text.clear();
    return std::nullopt;
  }
  return trim(line_.text);
}

std::optional<std::string_view> LineReader::next_uncommented() {
  while (const auto line = next()) {
    if (const std::string_view content = strip_comment(*line); !content.empty()) return content;
  }
  return std::nullopt;
}

void LineReader::skip_titles(bool (*starts_content)(std::string_view line)) {
  constexpr std::size_t most_titles = 100;
  constexpr std::size_t longest_title = 1000;
  if (!next_uncommented()) return;
  put_back();
  for (std::size_t titles = 0; titles <= most_titles; ++titles) {
    const auto line = peek(titles);
    if (!line) return;
    const std::string_view text = strip_comment(*line);
    const bool is_underlining =
        titles > 0 && text.size() > 2 && text.find_first_not_of("=-") == std::string_view::npos;
    if (!text.empty() && !is_underlining && starts_content(text)) {
      while (titles-- > 0) next();
      return;
    }
    if (line->size() > longest_title ||
        (!is_underlining && text.find_first_of("={<") != std::string_view::npos))
      return;
  }
}

std::string LineReader::rest(std::size_t most_bytes) {
  std::string text;
  for (std::size_t number = 1; next(); number = line_.number) {
    if (text.size() + (line_.number - number) + line_.text.size() > most_bytes)
      fail(fmt::format("the file is larger than {} MiB", most_bytes >> 20),
           "check that this is the right file");
    text.append(line_.number - number, '\n').append(line_.text);
  }
  return text;
}

std::optional<std::string_view> LineReader::peek(std::size_t skipped) {
  if (repeat_ && !trim(line_.text).empty() && skipped-- == 0) return line_.text;
  while (ahead_.size() <= skipped) {
    Line line;
    if (!read_line(line)) return std::nullopt;
    ahead_.push_back(std::move(line));
  }
  return ahead_[skipped].text;
}

}  // namespace rankfit
