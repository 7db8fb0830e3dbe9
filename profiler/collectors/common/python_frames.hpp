#pragma once

#include "profiler/collectors/common/modules.hpp"
#include "profiler/collectors/common/unwinder.hpp"

// CPython's own frames, read from its memory. It may change them meanwhile, so nothing in them is trusted. A
// signal handler may call all but `find_interpreter`.
namespace rankfit::collectors::python {

/// Among the libraries that are loaded now.
void find_interpreter();

/// Null unless the process has an interpreter whose layout is known.
const Module* interpreter();

/// Null unless it has one whose layout is not.
const char* unknown_version();

/// The innermost run of the interpreter's loop on some thread.
struct Activation {
  Address anchor = 0;  // one of that loop's variables on the machine's stack; 0 if there is none
  Address frame = 0;   // the innermost of Python's
};

/// The nearest. It is of another thread if this one runs no Python, which shows when no frame holds its
/// anchor.
Activation activation_above(Address stack_pointer, SafeMemory& memory);

/// Adds all of the thread's, as named frames. Returns false if it has added none.
bool add_frames(const Activation& activation, SafeMemory& memory, Stack& stack);

}  // namespace rankfit::collectors::python
