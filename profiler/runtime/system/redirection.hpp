#pragma once

#include <string_view>

// A search in the MPI library itself passes any preloaded library by. ctypes searches like that, and so does
// the loader for a plug-in with RTLD_DEEPBIND. So the library's own table of symbols is made to name our
// wrappers. All of rankfit's libraries in a process share one such change.
namespace rankfit::runtime {

enum class Moment { program_start, mpi_start };

/// Only the first call in a process acts. It also binds anew the plug-ins that have found the library's
/// functions already. Returns whether the system has allowed the change.
bool redirect_mpi_symbols(Moment moment);

/// Whether the program had opened the MPI library by its name before the change, and so may have kept
/// pointers to the real functions.
bool was_mpi_opened_by_name();

/// What a search in the MPI library would have found without the change, given what it has found.
void* without_redirection(std::string_view name, void* found);
/// The same for a search with RTLD_NEXT from this library.
void* next_without_redirection(std::string_view name, void* found);

}  // namespace rankfit::runtime
