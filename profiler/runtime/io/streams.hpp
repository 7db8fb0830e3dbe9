#pragma once

#include <cstdio>

// glibc's FILE is part of its ABI, since its own inline functions use it. Reading it takes no lock.
namespace rankfit::runtime::io {

/// Negative for a stream in memory. Unlike fileno, it keeps errno.
inline int descriptor_of(const std::FILE* stream) {
  constexpr int is_of_a_file = 0x2000;
  return stream != nullptr && (stream->_flags & is_of_a_file) != 0 ? stream->_fileno : -1;
}

/// What can be read, and written, without the kernel. A call for no bytes may be given no stream.
inline std::ptrdiff_t bytes_in_buffer(const std::FILE* stream) {
  return stream != nullptr ? stream->_IO_read_end - stream->_IO_read_ptr : 0;
}
inline std::ptrdiff_t room_in_buffer(const std::FILE* stream) {
  return stream != nullptr ? stream->_IO_write_end - stream->_IO_write_ptr : 0;
}

/// For putc and getc, which only the collector wraps, since a wrapper doubles their time. `call` is the real
/// one.
int count_byte_call(const char* function, bool writes, int letter, std::FILE* stream,
                    int (*call)(int letter, std::FILE* stream));

}  // namespace rankfit::runtime::io
