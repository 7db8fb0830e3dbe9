#include <fcntl.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <cstdio>
#include <cstring>

#include "profiler/runtime/resources/opened_files.hpp"
#include "profiler/runtime/system/symbols.hpp"

// The C library's functions that open a file. C++ streams, Fortran and the interpreters all come through
// these.
namespace rankfit::runtime {
namespace {

bool is_loaded = false;

int open_file(LateSymbol& next, const char* path, int flags, mode_t mode) {
  // An allocator reads these as it starts, and the search for a symbol may call that allocator.
  if (!is_loaded && path != nullptr &&
      (std::strncmp(path, "/proc/", 6) == 0 || std::strncmp(path, "/sys/", 5) == 0))
    return static_cast<int>(::syscall(SYS_openat, AT_FDCWD, path, flags, mode));
  const int descriptor = reinterpret_cast<int (*)(const char*, int, ...)>(next.get())(path, flags, mode);
  note_opened(descriptor, AT_FDCWD, path, flags);
  return descriptor;
}

int open_in_folder(LateSymbol& next, int folder, const char* path, int flags, mode_t mode) {
  const int descriptor =
      reinterpret_cast<int (*)(int, const char*, int, ...)>(next.get())(folder, path, flags, mode);
  note_opened(descriptor, folder, path, flags);
  return descriptor;
}

/// Only freopen takes `old`.
std::FILE* open_stream(LateSymbol& next, const char* path, const char* mode, std::FILE* old) {
  std::FILE* stream =
      reinterpret_cast<std::FILE* (*)(const char*, const char*, std::FILE*)>(next.get())(path, mode, old);
  if (stream != nullptr) note_opened(::fileno(stream), AT_FDCWD, path, *mode == 'r' ? O_RDONLY : O_WRONLY);
  return stream;
}

}  // namespace

// clang-format off
#define RANKFIT_OPEN_CALLS(PLAIN, IN_FOLDER, STREAM)                                    \
  PLAIN(open) PLAIN(open64) PLAIN(__open_2) PLAIN(__open64_2)                           \
  IN_FOLDER(openat) IN_FOLDER(openat64) IN_FOLDER(__openat_2) IN_FOLDER(__openat64_2)   \
  STREAM(fopen) STREAM(fopen64) STREAM(freopen) STREAM(freopen64)
// clang-format on

#define RANKFIT_FILE_ENTRY(Result, name, parameters, call)                                 \
  static constinit LateSymbol next_##name(#name);                                          \
  extern "C" [[gnu::visibility("default")]] Result entry_##name parameters __asm__(#name); \
  Result entry_##name parameters { return call; }
#define RANKFIT_PLAIN(name)                                                 \
  RANKFIT_FILE_ENTRY(int, name, (const char* path, int flags, mode_t mode), \
                     open_file(next_##name, path, flags, mode))
#define RANKFIT_IN_FOLDER(name)                                                         \
  RANKFIT_FILE_ENTRY(int, name, (int folder, const char* path, int flags, mode_t mode), \
                     open_in_folder(next_##name, folder, path, flags, mode))
#define RANKFIT_STREAM(name)                                                                 \
  RANKFIT_FILE_ENTRY(std::FILE*, name, (const char* path, const char* mode, std::FILE* old), \
                     open_stream(next_##name, path, mode, old))
// NOLINTNEXTLINE(bugprone-reserved-identifier)
RANKFIT_OPEN_CALLS(RANKFIT_PLAIN, RANKFIT_IN_FOLDER, RANKFIT_STREAM)

static constinit LateSymbol next_close("close");
extern "C" [[gnu::visibility("default")]] int entry_close(int descriptor) __asm__("close");
int entry_close(int descriptor) {
  if (next_close.if_known() == nullptr && next_open.if_known() == nullptr &&
      next_open64.if_known() == nullptr)
    return static_cast<int>(::syscall(SYS_close, descriptor));  // that allocator again
  note_closing(descriptor);
  return reinterpret_cast<int (*)(int)>(next_close.get())(descriptor);
}

/// A signal handler may be the first to call one.
[[gnu::constructor]] static void look_up_open_calls() {
#define RANKFIT_LOOK_UP(name) next_##name.look_up();
  RANKFIT_OPEN_CALLS(RANKFIT_LOOK_UP, RANKFIT_LOOK_UP, RANKFIT_LOOK_UP)
  next_close.look_up();
  is_loaded = true;
}

}  // namespace rankfit::runtime
