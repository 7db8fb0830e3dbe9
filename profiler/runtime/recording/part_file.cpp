#include "profiler/runtime/recording/part_file.hpp"

#include <fcntl.h>
#include <sys/resource.h>
#include <unistd.h>

#include <cerrno>
#include <cstdio>
#include <utility>

namespace rankfit::runtime {
namespace {

std::size_t file_size_limit() {
  rlimit limit{RLIM_INFINITY, RLIM_INFINITY};
  ::getrlimit(RLIMIT_FSIZE, &limit);
  return limit.rlim_cur;
}

}  // namespace

PartFile::PartFile(const std::string& draft, const std::string& path)
    : draft_(draft),
      path_(path),
      descriptor_(::open(draft.c_str(), O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0666)),
      error_(descriptor_ < 0 ? errno : 0),
      room_(file_size_limit()) {}

PartFile::~PartFile() {
  if (descriptor_ < 0) return;
  ::close(descriptor_);
  ::unlink(draft_.c_str());
}

PartFile& PartFile::operator<<(std::string_view text) {
  while (!text.empty()) {
    if (buffered_ == buffer_.size()) flush();
    const std::size_t taken = text.copy(buffer_.data() + buffered_, buffer_.size() - buffered_);
    buffered_ += taken;
    text.remove_prefix(taken);
  }
  return *this;
}

void PartFile::flush() {
  std::string_view left(buffer_.data(), std::exchange(buffered_, 0));
  if (error_ == 0 && left.size() > room_) error_ = EFBIG;
  room_ -= left.size();
  while (error_ == 0 && !left.empty()) {
    const ssize_t written = ::write(descriptor_, left.data(), left.size());
    if (written >= 0) left.remove_prefix(written);
    if (written < 0 && errno != EINTR) error_ = errno;
  }
}

int PartFile::commit() {
  flush();
  if (error_ != 0) return error_;
  if (::close(std::exchange(descriptor_, -1)) != 0 || std::rename(draft_.c_str(), path_.c_str()) != 0) {
    error_ = errno;
    ::unlink(draft_.c_str());
  }
  return error_;
}

void write_text(PartFile& out, std::string_view text) {
  constexpr std::string_view hex_digits = "0123456789abcdef";
  out << "\"";
  for (const char& letter : text) {
    const auto byte = static_cast<unsigned char>(letter);
    if (byte >= ' ' && byte <= '~' && letter != '"' && letter != '\\' && letter != '%') {
      out << std::string_view(&letter, 1);
    } else {
      out << "%" << hex_digits.substr(byte / 16, 1) << hex_digits.substr(byte % 16, 1);
    }
  }
  out << "\"";
}

}  // namespace rankfit::runtime
