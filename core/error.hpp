#pragma once

#include <cstddef>
#include <stdexcept>
#include <string>
#include <string_view>

namespace rankfit {

/// A place in the user's input: a file or a flag, and a line from 1 where there is one.
struct Where {
  std::string source;
  std::size_t line = 0;
};

/// Something that the user can put right. It reads "source:line: cause; remedy", or starts with the cause if
/// there is no source.
class InputError : public std::runtime_error {
 public:
  InputError(const Where& where, std::string_view cause, std::string_view remedy);

  /// An error in something that the input at `where` refers to.
  InputError(const Where& where, const InputError& inner);
};

}  // namespace rankfit
