#include "profiler/runtime/io/local_disks.hpp"

#include <linux/magic.h>
#include <sys/statfs.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <atomic>

#include "profiler/runtime/io/descriptor_path.hpp"
#include "profiler/runtime/system/folder_entries.hpp"

namespace rankfit::runtime {

namespace {

/// A shared file system asks its servers, so the answer is kept.
bool is_local_disk(int descriptor, dev_t device) {
  constexpr std::uint32_t xfs = 0x58465342;
  constexpr std::uint32_t zfs = 0x2fc12fc1;
  constexpr auto local_kinds =
      std::to_array<std::uint32_t>({TMPFS_MAGIC, RAMFS_MAGIC, EXT4_SUPER_MAGIC, BTRFS_SUPER_MAGIC, xfs, zfs});
  static constinit std::array<std::atomic<dev_t>, 17> shared_devices{};
  std::atomic<dev_t>& known = shared_devices[device % shared_devices.size()];
  struct statfs system {};
  if (known == device || ::fstatfs(descriptor, &system) != 0) return false;
  if (std::ranges::count(local_kinds, static_cast<std::uint32_t>(system.f_type)) > 0) return true;
  known = device;
  return false;
}

}  // namespace

bool may_be_local_data(int descriptor, const struct stat& file, std::string_view path) {
  // MPI's own threads open these, outside any call.
  constexpr std::array sessions{"/ompi.", "/prte", "pmix"};
  return file.st_uid == ::geteuid() && is_local_disk(descriptor, file.st_dev) &&
         std::ranges::none_of(sessions, [&](const char* piece) { return path.find(piece) != path.npos; });
}

bool is_in_folder_of(std::string_view path, ino_t inode) {
  PathBuffer folder{};
  path.copy(folder.data(), std::min(path.rfind('/') + 1, folder.size() - 1));
  bool is_found = false;
  for_each_entry(folder.data(), [&](const dirent64& entry, int /*folder*/) {
    is_found = entry.d_ino == inode;
    return !is_found;
  });
  return is_found;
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
