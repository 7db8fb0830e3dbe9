#pragma once

#include <cstddef>
#include <string>

#include "profiler/renumber/protocol.hpp"

// Whether every way from the program into MPI leads through our wrappers, and whether the program would
// notice that its launcher numbers it otherwise.
namespace rankfit::renumber {

/// Sets the process's doubt and obstacle from the code that it has loaded. That is the same for all processes
/// of a program, and takes some milliseconds. The first `own_objects` were there before MPI_Init.
void audit_code(std::size_t own_objects, Process& process);

/// The same from what this process has done so far.
void audit_start(std::size_t own_objects, Process& process);

/// Finds the other tools that stand between this library and MPI, and call back through the PMPI_ names.
void note_tools_below();

}  // namespace rankfit::renumber
