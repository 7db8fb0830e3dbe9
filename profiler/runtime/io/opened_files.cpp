#include "profiler/runtime/io/opened_files.hpp"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <atomic>
#include <cerrno>
#include <cstdlib>
#include <ctime>
#include <span>
#include <utility>

#include "profiler/format/schema.hpp"
#include "profiler/parts/parts.hpp"
#include "profiler/runtime/counting/call_timer.hpp"
#include "profiler/runtime/io/descriptor_path.hpp"
#include "profiler/runtime/io/local_disks.hpp"

namespace rankfit::runtime {
namespace {

/// A file as it was when the process first opened it.
struct OpenedFile {
  std::atomic<bool> is_ready;
  std::atomic<bool> is_output;
  std::atomic<bool> is_mpis;  // opened inside an MPI call, as its shared memory is
  bool is_transient;
  bool may_be_local;
  std::uint32_t digest;         // of one that may be local
  std::atomic<int> descriptor;  // while it is open for both reading and writing; else -1
  dev_t device;
  ino_t inode;
  std::int64_t size;
  std::int64_t modified_ns;
  std::string_view path;
};

std::atomic<bool> is_paused = false;
std::array<OpenedFile, 1024> files;
std::atomic<std::size_t> files_used = 0;
std::atomic<int> files_held = 0;
constexpr int most_cached_files = 128;  // a compiler's cache must not crowd out the inputs
std::atomic<int> cached_files = 0;
std::array<char, 128 << 10> paths;
std::atomic<std::size_t> paths_used = 0;

bool is_watched = false;
std::int64_t start_ns = 0;
/// Each look costs a system call, and only 'rankfit run' needs to know all files.
std::atomic<int> looks_left = 2000;

[[gnu::constructor]] void read_settings() {
  is_watched = std::getenv(parts::watch_variable) != nullptr;
  is_noting_files = is_watched || std::getenv(parts::folder_variable) != nullptr ||
                    std::getenv(parts::output_variable) != nullptr;
  timespec now{};
  ::clock_gettime(CLOCK_REALTIME, &now);
  start_ns = now.tv_sec * 1'000'000'000 + now.tv_nsec;
}

std::span<OpenedFile> noted_files() {
  return std::span(files).first(std::min(files_used.load(), files.size()));
}

std::int64_t modified_ns(const struct stat& file) {
  return file.st_mtim.tv_sec * 1'000'000'000 + file.st_mtim.tv_nsec;
}

/// The system's files, our own, and the hundreds of modules that an interpreter has installed, would crowd
/// out the job's.
bool belongs_to_system(std::string_view path) {
  constexpr std::array starts{"/proc/", "/sys/", "/etc/", "/lib/", "/usr/lib", "/usr/share/"};
  constexpr std::array pieces{"/lib/python3",  "/lib64/python3", "/.julia/",
                              "/share/julia/", "/ComputeCache/", ".parts/"};
  return (path.starts_with("/dev/") && !path.starts_with("/dev/shm/")) ||
         std::ranges::any_of(starts, [&](const char* start) { return path.starts_with(start); }) ||
         std::ranges::any_of(pieces, [&](const char* piece) { return path.find(piece) != path.npos; });
}

void add(const struct stat& file, std::string_view folder, std::string_view path, int flags, int descriptor) {
  // These come and go, and so do not tell one job from another. They may still tie a rank to its host.
  const std::string_view root = folder.empty() ? path : folder;
  const bool is_cached = descriptor >= 0 && path.find("/.cache/") != path.npos;
  const bool is_transient = is_cached || root.starts_with("/run/") || root.starts_with("/dev/");
  if (is_transient && (descriptor < 0 || !may_be_local_data(descriptor, file, path))) return;
  if (is_cached && ++cached_files > most_cached_files) return;
  const std::size_t size = folder.size() + (folder.empty() ? 0 : 1) + path.size();
  const std::size_t start = paths_used.fetch_add(size);
  const std::size_t index = start + size <= paths.size() ? files_used++ : files.size();
  if (index >= files.size()) return;
  char* end = std::ranges::copy(folder, paths.data() + start).out;
  if (!folder.empty()) *end++ = '/';
  std::ranges::copy(path, end);

  OpenedFile& noted = files[index];
  const int access = flags & O_ACCMODE;
  noted.is_output = access == O_WRONLY || (access == O_RDWR && file.st_size == 0);
  // Fortran opens every file for both. Whether it was an output shows when it is closed.
  noted.descriptor = access == O_RDWR && !noted.is_output ? descriptor : -1;
  if (noted.descriptor >= 0) ++files_held;
  noted.device = file.st_dev;
  noted.inode = file.st_ino;
  noted.size = file.st_size;
  noted.modified_ns = modified_ns(file);
  noted.path = {paths.data() + start, size};
  noted.is_mpis = is_within_mpi;
  noted.is_transient = is_transient;
  // Again for a transient file: only its whole path may show that it is one of MPI's session.
  noted.may_be_local = descriptor >= 0 && may_be_local_data(descriptor, file, noted.path);
  noted.digest = noted.may_be_local && !noted.is_output ? digest_of(descriptor, file) : 0;
  noted.is_ready = true;
}

bool is_same(const OpenedFile& noted, const struct stat& file) {
  return noted.is_ready && noted.inode == file.st_ino && noted.device == file.st_dev;
}

/// A new file may have the inode of one that was removed.
bool is_new(const struct stat& file, std::string_view path) {
  return S_ISREG(file.st_mode) && std::ranges::none_of(noted_files(), [&](const OpenedFile& noted) {
           return is_same(noted, file) && noted.path.ends_with(path);
         });
}

bool has_changed(const OpenedFile& noted, const struct stat& now) {
  return is_same(noted, now) && (now.st_size != noted.size || modified_ns(now) != noted.modified_ns);
}

/// By its path, since the thread that takes snapshots has descriptors of its own.
bool find_again(const OpenedFile& noted, struct stat& now) {
  PathBuffer path{};
  noted.path.copy(path.data(), path.size() - 1);
  return ::stat(path.data(), &now) == 0;
}

bool is_written(const OpenedFile& noted) {
  struct stat now {};
  return noted.is_output || (noted.descriptor >= 0 && find_again(noted, now) && has_changed(noted, now));
}

void write_all_files(PartFile& out, int rank) {
  begin_record(out, schema::Kind::files) << R"(,"rank":)" << rank << R"(,"files":[)";
  std::string_view comma;
  for (const OpenedFile& noted : noted_files()) {
    if (!noted.is_ready || noted.is_transient) continue;
    write_text(out << std::exchange(comma, ",") << "[", noted.path);
    out << "," << noted.size << "," << noted.modified_ns
        << (is_written(noted) ? R"(,"written"])" : R"(,"read"])");
  }
  out << "]}\n";
}

/// Those that the rank has found, or leaves behind. The ranks share the file system of their parts, of
/// whatever kind it is.
void write_local_files(PartFile& out, int rank, const char* folder) {
  struct stat shared {};
  if (::stat(folder, &shared) != 0) return;
  int searches_left = 16;
  for (const OpenedFile& noted : noted_files()) {
    if (!noted.is_ready || !noted.may_be_local || noted.is_mpis || noted.device == shared.st_dev) continue;
    struct stat now {};
    const bool is_output = is_written(noted);
    // A checkpoint is often written under another name, and then renamed.
    const auto is_left = [&] {
      return find_again(noted, now) || (searches_left-- > 0 && is_in_folder_of(noted.path, noted.inode));
    };
    if (is_output ? !is_left() : noted.modified_ns > start_ns) continue;
    write_text(begin_record(out, schema::Kind::local_file) << R"(,"rank":)" << rank << R"(,"path":)",
               noted.path);
    if (!is_output) out << R"(,"digest":)" << noted.digest;
    out << "}\n";
  }
}

}  // namespace

void pause_noting_files() { is_paused = true; }
void resume_noting_files() { is_paused = false; }

void note_opened(int descriptor, int folder, const char* path, int flags) noexcept {
  if (is_paused || descriptor < 0 || path == nullptr || files_used >= files.size() ||
      (flags & (O_PATH | O_DIRECTORY)) != 0 || belongs_to_system(path))
    return;
  if (!is_watched && --looks_left == 0) is_noting_files = false;
  const int error = errno;
  if (struct stat file{}; ::fstat(descriptor, &file) == 0 && is_new(file, path)) {
    PathBuffer buffer;
    const std::string_view start = *path == '/' ? "" : path_of(folder, buffer);
    if (*path == '/' || !start.empty()) add(file, start, path, flags, descriptor);
  }
  errno = error;
}

void note_closing(int descriptor) noexcept {
  if (files_held == 0 || descriptor < 0) return;
  const int error = errno;
  for (OpenedFile& noted : noted_files()) {
    struct stat now {};
    if (!noted.is_ready || noted.descriptor != descriptor || ::fstat(descriptor, &now) != 0 ||
        !is_same(noted, now))
      continue;
    noted.is_output = has_changed(noted, now);
    if (noted.descriptor.exchange(-1) >= 0) --files_held;
  }
  errno = error;
}

void note_mpi_file(const char* path) noexcept {
  if (path == nullptr) return;
  // MPI may drop a prefix such as "ufs:", or add the working folder.
  const std::string_view name = std::string_view(path).substr(std::string_view(path).find_last_of("/:") + 1);
  for (OpenedFile& noted : noted_files()) {
    if (noted.is_ready && noted.path.ends_with(name)) noted.is_mpis = false;
  }
}

void note_inherited_files() noexcept {
  if (!is_watched) return;
  for (const auto& [link, flags] : {std::pair("/proc/self/exe", O_RDONLY),
                                    {"/proc/self/fd/0", O_RDONLY},
                                    {"/proc/self/fd/1", O_WRONLY},
                                    {"/proc/self/fd/2", O_WRONLY}}) {
    PathBuffer buffer;
    if (struct stat file{}; ::stat(link, &file) == 0 && is_new(file, ""))
      add(file, "", target_of(link, buffer), flags, -1);
  }
}

void write_opened_files(PartFile& out, int rank, int ranks, const char* folder) {
  // The ranks of a large job read the same few files, and each its own piece of the rest.
  constexpr int sample = 64;
  if (rank >= sample && rank % (ranks / sample) != 0) return;
  if (is_watched) write_all_files(out, rank);
  write_local_files(out, rank, folder);
}

}  // namespace rankfit::runtime
