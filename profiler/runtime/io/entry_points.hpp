#pragma once

#include "profiler/runtime/system/symbols.hpp"

namespace rankfit::runtime::io {

/// An allocator reads the kernel's files as it starts, and the search for a symbol may call that allocator.
/// So until the library is loaded, or another file is opened, those go to the kernel directly.
inline bool may_look_up_symbols = false;

/// The function that a wrapper hides.
template <class Result, class... Arguments>
Result forward(LateSymbol& next, Arguments... arguments) {
  return reinterpret_cast<Result (*)(Arguments...)>(next.get())(arguments...);
}

}  // namespace rankfit::runtime::io

/// Starts the definition of a wrapper, and declares `next_NAME` for it. That is looked up as the library is
/// loaded, since a signal handler may be the first to call it.
#define RANKFIT_IO_ENTRY(Result, name, parameters)                                         \
  static constinit LateSymbol next_##name(#name);                                          \
  [[gnu::constructor]] static void look_up_##name() { next_##name.look_up(); }             \
  extern "C" [[gnu::visibility("default")]] Result entry_##name parameters __asm__(#name); \
  Result entry_##name parameters
