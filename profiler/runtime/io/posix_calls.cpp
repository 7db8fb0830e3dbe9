#include <sys/syscall.h>
#include <unistd.h>

#include "profiler/runtime/io/entry_points.hpp"
#include "profiler/runtime/io/io_counts.hpp"

// Only functions that glibc 2.17 has: a program that looks for a later one must not find our wrapper in its
// place. Arguments are passed on as machine words.
namespace rankfit::runtime::io {
namespace {

using Word = long;

template <Operation operation>
[[gnu::noinline]] Word counted_transfer(Word descriptor, Word a, Word b, Word c, Word d, LateSymbol& next) {
  const File file = file_at(static_cast<int>(descriptor));
  if (!file.counts()) return forward<Word>(next, descriptor, a, b, c, d);
  const std::int64_t began = begin_call(next.name().data());
  const Word result = forward<Word>(next, descriptor, a, b, c, d);
  end_call(next.name().data(), Interface::posix, operation, file, operation == Operation::sync ? 0 : result,
           began);
  return result;
}

template <Operation operation>
[[gnu::always_inline]] inline Word transfer(LateSymbol& next, Word descriptor, Word a, Word b, Word c,
                                            Word d) {
  return is_idle() ? forward<Word>(next, descriptor, a, b, c, d)
                   : counted_transfer<operation>(descriptor, a, b, c, d, next);
}

}  // namespace

#define RANKFIT_TRANSFER(name, operation)                                           \
  RANKFIT_IO_ENTRY(Word, name, (Word descriptor, Word a, Word b, Word c, Word d)) { \
    return transfer<Operation::operation>(next_##name, descriptor, a, b, c, d);     \
  }

RANKFIT_IO_ENTRY(Word, read, (Word descriptor, Word buffer, Word size)) {
  if (!may_look_up_symbols) return ::syscall(SYS_read, descriptor, buffer, size);
  return transfer<Operation::read>(next_read, descriptor, buffer, size, 0, 0);
}

RANKFIT_TRANSFER(__read_chk, read)
RANKFIT_TRANSFER(__pread_chk, read)
RANKFIT_TRANSFER(__pread64_chk, read)
RANKFIT_TRANSFER(pread, read)
RANKFIT_TRANSFER(pread64, read)
RANKFIT_TRANSFER(readv, read)
RANKFIT_TRANSFER(preadv, read)
RANKFIT_TRANSFER(preadv64, read)
RANKFIT_TRANSFER(write, write)
RANKFIT_TRANSFER(pwrite, write)
RANKFIT_TRANSFER(pwrite64, write)
RANKFIT_TRANSFER(writev, write)
RANKFIT_TRANSFER(pwritev, write)
RANKFIT_TRANSFER(pwritev64, write)
RANKFIT_TRANSFER(fsync, sync)
RANKFIT_TRANSFER(fdatasync, sync)

}  // namespace rankfit::runtime::io
