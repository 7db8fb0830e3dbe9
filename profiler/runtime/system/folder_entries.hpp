#pragma once

#include <dirent.h>
#include <fcntl.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <array>
#include <memory>

namespace rankfit::runtime {

/// Calls `visit` with each entry and the folder's descriptor, until it returns false. It makes only system
/// calls: opendir allocates, and our own wrapper of closedir may need the loader.
template <class Visit>
void for_each_entry(const char* path, const Visit& visit) {
  const long folder = ::syscall(SYS_openat, AT_FDCWD, path, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
  if (folder < 0) return;
  const auto close = [](const long* descriptor) { ::syscall(SYS_close, *descriptor); };
  const std::unique_ptr<const long, decltype(close)> closing(&folder, close);
  alignas(dirent64) std::array<char, 4096> buffer{};
  for (long size = 0; (size = ::syscall(SYS_getdents64, folder, buffer.data(), buffer.size())) > 0;) {
    for (long at = 0; at < size;) {
      const auto& entry = *reinterpret_cast<const dirent64*>(buffer.data() + at);
      if (!visit(entry, static_cast<int>(folder))) return;
      at += entry.d_reclen;
    }
  }
}

}  // namespace rankfit::runtime
