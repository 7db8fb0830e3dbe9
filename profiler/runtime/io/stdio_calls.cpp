#include <dlfcn.h>

#include <cstdarg>
#include <cstring>

#include "profiler/runtime/io/entry_points.hpp"
#include "profiler/runtime/io/io_counts.hpp"
#include "profiler/runtime/io/streams.hpp"

// stdio reaches the kernel by names of its own, so its functions are wrapped one by one. A call that only
// copies to or from the buffer takes less time than reading a clock, and is not timed. Formatting is.
namespace rankfit::runtime::io {
namespace {

enum class Timing { wanted, needless };

Timing timing_of(std::size_t bytes, std::ptrdiff_t buffered) {
  return static_cast<std::ptrdiff_t>(bytes) <= buffered ? Timing::needless : Timing::wanted;
}

/// `bytes_of` is given the result of the call.
template <class Call, class BytesOf>
auto counted(const char* function, Operation operation, File file, Timing timing, Call call,
             BytesOf bytes_of) {
  if (!file.counts()) return call();
  const std::int64_t began = timing == Timing::wanted ? begin_call(function) : 0;
  const auto result = call();
  end_call(function, Interface::stdio, operation, file, static_cast<std::int64_t>(bytes_of(result)), began);
  return result;
}

File file_of(const std::FILE* stream) { return file_at(descriptor_of(stream)); }

template <class... Arguments>
std::size_t transfer(LateSymbol& next, Operation operation, std::size_t size, std::size_t count,
                     std::FILE* stream, Arguments... arguments) {
  const std::ptrdiff_t buffered =
      operation == Operation::read ? bytes_in_buffer(stream) : room_in_buffer(stream);
  return counted(
      next.name().data(), operation, file_of(stream), timing_of(size * count, buffered),
      [&] { return forward<std::size_t>(next, arguments..., size, count, stream); },
      [&](std::size_t items) { return items * size; });
}

/// `line_end` is 1 for puts.
int put_text(LateSymbol& next, const char* text, std::FILE* stream, std::size_t line_end) {
  const File file = file_of(stream);
  const std::size_t size = file.counts() ? std::strlen(text) + line_end : 0;
  return counted(
      next.name().data(), Operation::write, file, timing_of(size, room_in_buffer(stream)),
      [&] { return forward<int>(next, text, stream); }, [&](int result) { return result < 0 ? 0 : size; });
}

template <class... Arguments>
char* get_text(LateSymbol& next, int most, std::FILE* stream, Arguments... arguments) {
  return counted(
      next.name().data(), Operation::read, file_of(stream), timing_of(most, bytes_in_buffer(stream)),
      [&] { return forward<char*>(next, arguments..., most, stream); },
      [](const char* text) { return text != nullptr ? std::strlen(text) : 0; });
}

/// For a function that returns its number of bytes.
template <class Result, class... Arguments>
Result sized(LateSymbol& next, const char* function, Operation operation, const std::FILE* stream,
             Arguments... arguments) {
  return counted(
      function, operation, file_of(stream), Timing::wanted,
      [&] { return forward<Result>(next, arguments...); }, [](Result bytes) { return bytes; });
}

/// The bytes are told from the position in the buffer, so a field that is longer than that counts too little.
template <class Call>
int scan(const std::FILE* stream, Call call) {
  if (stream == nullptr) return call();
  const std::ptrdiff_t before = bytes_in_buffer(stream);
  const char* const position = stream->_IO_read_ptr;
  return counted("fscanf", Operation::read, file_of(stream), Timing::wanted, call, [&](int) {
    const bool was_refilled = before == 0 || stream->_IO_read_ptr < position;
    return was_refilled ? before + (stream->_IO_read_ptr - stream->_IO_read_base)
                        : stream->_IO_read_ptr - position;
  });
}

int flush(LateSymbol& next, std::FILE* stream) {
  return counted(
      next.name().data(), Operation::flush, file_of(stream != nullptr ? stream : stdout), Timing::wanted,
      [&] { return forward<int>(next, stream); }, [](int) { return 0; });
}

/// Older programs have a getline of their own, with other arguments.
bool is_the_c_librarys(const LateSymbol& function) {
  Dl_info library{};
  return ::dladdr(function.if_known(), &library) != 0 &&
         std::strstr(library.dli_fname, "/libc.so") != nullptr;
}
bool has_usual_getline = false;

}  // namespace

int count_byte_call(const char* function, bool writes, int letter, std::FILE* stream,
                    int (*call)(int, std::FILE*)) {
  return counted(
      function, writes ? Operation::write : Operation::read, file_of(stream),
      timing_of(1, writes ? room_in_buffer(stream) : bytes_in_buffer(stream)),
      [&] { return call(letter, stream); }, [](int result) { return result == EOF ? 0 : 1; });
}

using Size = std::size_t;
using Stream = std::FILE*;

#define RANKFIT_TRANSFER(name, operation)                                            \
  RANKFIT_IO_ENTRY(Size, name, (void* data, Size size, Size count, Stream stream)) { \
    return transfer(next_##name, Operation::operation, size, count, stream, data);   \
  }

/// Starts a list `values` of the arguments after `format`, and returns what `call` makes of it.
#define RANKFIT_WITH_VALUES(call) \
  std::va_list values;            \
  va_start(values, format);       \
  const int result = call;        \
  va_end(values);                 \
  return result

#define RANKFIT_SCAN(name, with_list)                                                            \
  RANKFIT_IO_ENTRY(int, with_list, (Stream stream, const char* format, std::va_list values)) {   \
    return scan(stream, [&] { return forward<int>(next_##with_list, stream, format, values); }); \
  }                                                                                              \
  RANKFIT_IO_ENTRY(int, name, (Stream stream, const char* format, ...)) {                        \
    RANKFIT_WITH_VALUES(                                                                         \
        scan(stream, [&] { return forward<int>(next_##with_list, stream, format, values); }));   \
  }

RANKFIT_TRANSFER(fread, read)
RANKFIT_TRANSFER(fread_unlocked, read)
RANKFIT_TRANSFER(fwrite, write)
RANKFIT_TRANSFER(fwrite_unlocked, write)

RANKFIT_IO_ENTRY(int, fputs, (const char* text, Stream stream)) {
  return put_text(next_fputs, text, stream, 0);
}
RANKFIT_IO_ENTRY(int, puts, (const char* text)) { return put_text(next_puts, text, stdout, 1); }
RANKFIT_IO_ENTRY(int, fflush, (Stream stream)) { return flush(next_fflush, stream); }
RANKFIT_IO_ENTRY(char*, fgets, (char* text, int most, Stream stream)) {
  return get_text(next_fgets, most, stream, text);
}
RANKFIT_IO_ENTRY(ssize_t, getline, (char** line, Size* room, Stream stream)) {
  if (!has_usual_getline) return forward<ssize_t>(next_getline, line, room, stream);
  return sized<ssize_t>(next_getline, "getline", Operation::read, stream, line, room, stream);
}
[[gnu::constructor]] static void check_getline() {
  next_getline.look_up();
  has_usual_getline = is_the_c_librarys(next_getline);
}
RANKFIT_IO_ENTRY(int, vfprintf, (Stream stream, const char* format, std::va_list values)) {
  return sized<int>(next_vfprintf, "fprintf", Operation::write, stream, stream, format, values);
}
RANKFIT_IO_ENTRY(int, vprintf, (const char* format, std::va_list values)) {
  return sized<int>(next_vprintf, "printf", Operation::write, stdout, format, values);
}
RANKFIT_IO_ENTRY(int, fprintf, (Stream stream, const char* format, ...)) {
  RANKFIT_WITH_VALUES(sized<int>(next_vfprintf, "fprintf", Operation::write, stream, stream, format, values));
}
RANKFIT_IO_ENTRY(int, printf, (const char* format, ...)) {
  RANKFIT_WITH_VALUES(sized<int>(next_vprintf, "printf", Operation::write, stdout, format, values));
}

// The headers redirect to these.
RANKFIT_IO_ENTRY(Size, __fread_chk, (void* data, Size room, Size size, Size count, Stream stream)) {
  return transfer(next___fread_chk, Operation::read, size, count, stream, data, room);
}
RANKFIT_IO_ENTRY(char*, __fgets_chk, (char* text, Size room, int most, Stream stream)) {
  return get_text(next___fgets_chk, most, stream, text, room);
}
RANKFIT_IO_ENTRY(ssize_t, __getdelim, (char** line, Size* room, int end, Stream stream)) {
  return sized<ssize_t>(next___getdelim, "getline", Operation::read, stream, line, room, end, stream);
}
RANKFIT_IO_ENTRY(int, __vfprintf_chk, (Stream stream, int flag, const char* format, std::va_list values)) {
  return sized<int>(next___vfprintf_chk, "fprintf", Operation::write, stream, stream, flag, format, values);
}
RANKFIT_IO_ENTRY(int, __fprintf_chk, (Stream stream, int flag, const char* format, ...)) {
  RANKFIT_WITH_VALUES(
      sized<int>(next___vfprintf_chk, "fprintf", Operation::write, stream, stream, flag, format, values));
}
RANKFIT_IO_ENTRY(int, __printf_chk, (int flag, const char* format, ...)) {
  RANKFIT_WITH_VALUES(
      sized<int>(next___vfprintf_chk, "printf", Operation::write, stdout, stdout, flag, format, values));
}
RANKFIT_SCAN(__isoc99_fscanf, __isoc99_vfscanf)
RANKFIT_SCAN(__isoc23_fscanf, __isoc23_vfscanf)

}  // namespace rankfit::runtime::io
