#pragma once

#include <array>
#include <charconv>
#include <concepts>
#include <string>
#include <string_view>

#include "profiler/format/schema.hpp"

namespace rankfit::runtime {

/// Writes a file whole or not at all. It neither allocates nor locks, so a signal handler may use it.
class PartFile {
 public:
  /// The text goes to `draft` first.
  PartFile(const std::string& draft, const std::string& path);
  PartFile(const PartFile&) = delete;
  PartFile& operator=(const PartFile&) = delete;
  ~PartFile();

  PartFile& operator<<(std::string_view text);

  PartFile& operator<<(std::integral auto number) {
    std::array<char, 24> digits{};
    return *this << std::string_view(digits.data(), std::to_chars(digits.begin(), digits.end(), number).ptr);
  }

  /// Returns 0, or the errno of the first failure.
  int commit();

 private:
  void flush();

  const std::string& draft_;
  const std::string& path_;
  int descriptor_;
  int error_;
  std::size_t room_;  // under the process's limit on file sizes, beyond which it would get SIGXFSZ
  std::size_t buffered_ = 0;
  std::array<char, 2048> buffer_{};
};

/// Writes a record up to the comma before its second field.
inline PartFile& begin_record(PartFile& out, schema::Kind kind) {
  return out << schema::record_prefix << name_of(kind) << "\"";
}

/// As a JSON string, in which % and two hex digits stand for any byte that is not plain.
void write_text(PartFile& out, std::string_view text);

}  // namespace rankfit::runtime
