#include "profiler/runtime/io/local_disks.hpp"

#include <linux/magic.h>
#include <sys/statfs.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <algorithm>
#include <array>

namespace rankfit::runtime {

bool may_be_local_data(int descriptor, const struct stat& file, std::string_view path) {
  constexpr std::uint32_t xfs = 0x58465342;
  constexpr std::uint32_t zfs = 0x2fc12fc1;
  constexpr auto local_kinds =
      std::to_array<std::uint32_t>({TMPFS_MAGIC, RAMFS_MAGIC, EXT4_SUPER_MAGIC, BTRFS_SUPER_MAGIC, xfs, zfs});
  // MPI's own threads open these, outside any call.
  constexpr std::array sessions{"/ompi.", "/prte", "pmix"};
  struct statfs system {};
  return file.st_uid == ::geteuid() && ::fstatfs(descriptor, &system) == 0 &&
         std::ranges::count(local_kinds, static_cast<std::uint32_t>(system.f_type)) > 0 &&
         std::ranges::none_of(sessions, [&](const char* piece) { return path.find(piece) != path.npos; });
}

/// It passes by our own wrapper of pread, which would count it as the program's.
std::uint32_t digest_of(int descriptor, const struct stat& file) {
  std::array<char, 1024> piece{};
  const long size = ::syscall(SYS_pread64, descriptor, piece.data(), piece.size(),
                              std::max<off_t>(0, file.st_size - std::ssize(piece)) / 2);
  const std::string_view text(piece.data(), std::max(0L, size));
  return static_cast<std::uint32_t>(std::hash<std::string_view>()(text) + file.st_size);
}

}  // namespace rankfit::runtime
