#pragma once

#include <cstdint>

#include "profiler/collectors/common/unwinder.hpp"

// The calling-context tree of the process. A signal handler may use all of this.
namespace rankfit::collectors {

/// The number of a node; 0 for the root, and for a path that did not fit.
using Path = std::uint32_t;

/// Of the calling thread. Where its stack has no room for unwinding, that is only the innermost frame.
Path path_at(const ucontext_t& context, OpenCall call, ReturnSlots* slots = nullptr);

/// A child for the call that returns to this address.
Path path_to_call(Path parent, const void* return_address);

/// Of the code that called into a collector. Unlike the others, it keeps errno.
Path path_of_caller();

/// The same, with a frame of this name at its end, for calls that come too often to unwind each. The name
/// must last.
Path path_of_frequent_call(const char* name);

/// The innermost frames of a path, under the Python frames that the calling thread has now. It keeps errno.
Path path_under_python(Path like, std::size_t inner_frames);

/// The member "paths" of a record.
void write_paths(runtime::PartFile& out);

}  // namespace rankfit::collectors
