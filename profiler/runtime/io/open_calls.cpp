#include <dirent.h>
#include <fcntl.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <cstdio>
#include <cstring>

#include "profiler/runtime/io/entry_points.hpp"
#include "profiler/runtime/io/io_counts.hpp"
#include "profiler/runtime/io/opened_files.hpp"
#include "profiler/runtime/io/streams.hpp"

// The C library's functions that open and close a file. C++ streams, Fortran and the interpreters all come
// through these.
namespace rankfit::runtime::io {
namespace {

/// `open` returns the descriptor.
template <class Open>
[[gnu::always_inline]] inline int opening(const LateSymbol& next, Interface interface, int folder,
                                          const char* path, int flags, Open open) {
  const File file = file_named(path, flags);
  const std::int64_t began = file.counts() ? begin_call(next.name().data()) : 0;
  const int descriptor = open();
  if (file.counts()) end_call(next.name().data(), interface, Operation::open, file, 0, began);
  remember(descriptor, file);
  if (is_noting_files) note_opened(descriptor, folder, path, flags);
  return descriptor;
}

[[gnu::noinline]] int open_counted(LateSymbol& next, const char* path, int flags, mode_t mode) {
  return opening(next, Interface::posix, AT_FDCWD, path, flags, [&] {
    return reinterpret_cast<int (*)(const char*, int, ...)>(next.get())(path, flags, mode);
  });
}

int open_file(LateSymbol& next, const char* path, int flags, mode_t mode) {
  if (!may_look_up_symbols && path != nullptr &&
      (std::strncmp(path, "/proc/", 6) == 0 || std::strncmp(path, "/sys/", 5) == 0))
    return static_cast<int>(::syscall(SYS_openat, AT_FDCWD, path, flags, mode));
  may_look_up_symbols = true;
  if (is_idle() && !is_noting_files)
    return reinterpret_cast<int (*)(const char*, int, ...)>(next.get())(path, flags, mode);
  return open_counted(next, path, flags, mode);
}

int open_in_folder(LateSymbol& next, int folder, const char* path, int flags, mode_t mode) {
  return opening(next, Interface::posix, folder, path, flags, [&] {
    return reinterpret_cast<int (*)(int, const char*, int, ...)>(next.get())(folder, path, flags, mode);
  });
}

int create_file(LateSymbol& next, const char* path, mode_t mode) {
  return opening(next, Interface::posix, AT_FDCWD, path, O_WRONLY,
                 [&] { return forward<int>(next, path, mode); });
}

/// Only freopen takes `old`.
std::FILE* open_stream(LateSymbol& next, const char* path, const char* mode, std::FILE* old) {
  std::FILE* stream = nullptr;
  opening(next, Interface::stdio, AT_FDCWD, path, *mode == 'r' ? O_RDONLY : O_WRONLY, [&] {
    stream = forward<std::FILE*>(next, path, mode, old);
    return descriptor_of(stream);
  });
  return stream;
}

template <class Handle>
[[gnu::noinline]] int closing(LateSymbol& next, Interface interface, int descriptor, Handle handle) {
  const File file = closing_file_at(descriptor);
  if (!file.counts()) return forward<int>(next, handle);
  const std::int64_t began = begin_call(next.name().data());
  const int result = forward<int>(next, handle);
  end_call(next.name().data(), interface, Operation::close, file, 0, began);
  return result;
}

[[gnu::constructor]] void note_loading() { may_look_up_symbols = true; }

}  // namespace

#define RANKFIT_OPEN(name)                                                  \
  RANKFIT_IO_ENTRY(int, name, (const char* path, int flags, mode_t mode)) { \
    return open_file(next_##name, path, flags, mode);                       \
  }
#define RANKFIT_OPEN_AT(name)                                                           \
  RANKFIT_IO_ENTRY(int, name, (int folder, const char* path, int flags, mode_t mode)) { \
    return open_in_folder(next_##name, folder, path, flags, mode);                      \
  }
#define RANKFIT_CREATE(name)                                     \
  RANKFIT_IO_ENTRY(int, name, (const char* path, mode_t mode)) { \
    return create_file(next_##name, path, mode);                 \
  }
#define RANKFIT_OPEN_STREAM(name)                                                            \
  RANKFIT_IO_ENTRY(std::FILE*, name, (const char* path, const char* mode, std::FILE* old)) { \
    return open_stream(next_##name, path, mode, old);                                        \
  }

RANKFIT_OPEN(open)
RANKFIT_OPEN(open64)
RANKFIT_OPEN(__open_2)
RANKFIT_OPEN(__open64_2)
RANKFIT_OPEN_AT(openat)
RANKFIT_OPEN_AT(openat64)
RANKFIT_OPEN_AT(__openat_2)
RANKFIT_OPEN_AT(__openat64_2)
RANKFIT_CREATE(creat)
RANKFIT_CREATE(creat64)
RANKFIT_OPEN_STREAM(fopen)
RANKFIT_OPEN_STREAM(fopen64)
RANKFIT_OPEN_STREAM(freopen)
RANKFIT_OPEN_STREAM(freopen64)

RANKFIT_IO_ENTRY(int, close, (int descriptor)) {
  if (!may_look_up_symbols) return static_cast<int>(::syscall(SYS_close, descriptor));
  if (is_noting_files) note_closing(descriptor);
  return is_idle() ? forward<int>(next_close, descriptor)
                   : closing(next_close, Interface::posix, descriptor, descriptor);
}

RANKFIT_IO_ENTRY(int, fclose, (std::FILE * stream)) {
  return closing(next_fclose, Interface::stdio, descriptor_of(stream), stream);
}

// These close a descriptor too, whose number a socket or a file may get next.
RANKFIT_IO_ENTRY(int, pclose, (std::FILE * stream)) {
  remember(descriptor_of(stream), {});
  return forward<int>(next_pclose, stream);
}

RANKFIT_IO_ENTRY(int, closedir, (DIR * folder)) {
  if (folder != nullptr) remember(::dirfd(folder), {});
  return forward<int>(next_closedir, folder);
}

RANKFIT_IO_ENTRY(int, dup2, (int from, int to)) {
  remember(to, {});
  return forward<int>(next_dup2, from, to);
}

RANKFIT_IO_ENTRY(int, dup3, (int from, int to, int flags)) {
  remember(to, {});
  return forward<int>(next_dup3, from, to, flags);
}

}  // namespace rankfit::runtime::io
