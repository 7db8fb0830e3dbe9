#pragma once

#include <fcntl.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <charconv>
#include <string_view>

namespace rankfit::runtime {

using PathBuffer = std::array<char, 1024>;

/// Empty if it does not fit.
inline std::string_view target_of(const char* link, PathBuffer& buffer) {
  const ssize_t size = ::readlink(link, buffer.data(), buffer.size());
  return {buffer.data(),
          size < std::ssize(buffer) ? static_cast<std::size_t>(std::max<ssize_t>(size, 0)) : 0};
}

inline std::string_view path_of(int descriptor, PathBuffer& buffer) {
  std::array<char, 32> link{"/proc/self/fd/"};
  std::to_chars(link.data() + std::string_view(link.data()).size(), &link.back(), descriptor);
  return descriptor == AT_FDCWD ? target_of("/proc/self/cwd", buffer) : target_of(link.data(), buffer);
}

}  // namespace rankfit::runtime
