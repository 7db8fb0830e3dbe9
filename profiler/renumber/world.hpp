#pragma once

#include <cstdint>
#include <span>
#include <type_traits>

#include "profiler/runtime/mpi/mpi.hpp"

/// The function that the wrapper of this one calls.
#define BELOW(function) (reinterpret_cast<decltype(&(function))>(::rankfit::renumber::next_##function.get()))

// The stand-in: a communicator with the ranks in their new order, which MPI gets wherever the program says
// MPI_COMM_WORLD, and which the program never sees.
namespace rankfit::renumber {

#define RANKFIT_CALL(name, ...) [[gnu::visibility("hidden")]] extern runtime::LateSymbol next_P##name;
#define RANKFIT_DECLARED(name)
#include "renumber_calls.inc"
#undef RANKFIT_CALL
#undef RANKFIT_DECLARED

/// Arguments are passed on as machine words, so a library of the wrong ABI changes nothing.
using Word = std::uintptr_t;
#ifdef RANKFIT_STANDARD_ABI
using MPI_Fint = int;  // as from MPI_Comm_toint
#endif
using Handle = std::conditional_t<std::is_pointer_v<MPI_Comm>, Word, std::uint32_t>;

/// All are 0 while there is no stand-in.
struct WorldHandles {
  Handle real;
  Handle difference;  // the bits in which the stand-in's differs
  MPI_Fint real_in_fortran;
  MPI_Fint stand_in_in_fortran;
};
[[gnu::visibility("hidden")]] extern WorldHandles world;

inline Word for_library(Word comm) {
  return comm ^ (static_cast<Handle>(comm) == world.real ? world.difference : 0);
}

inline bool is_stand_in(Word comm) {
  return world.difference != 0 && (static_cast<Handle>(comm) ^ world.difference) == world.real;
}

/// The same for a Fortran program's argument.
Word for_fortran_library(Word comm);

/// Collective. From now on the launcher's process `i` has the rank `new_ranks[i]`.
void take_ranks(std::span<const int> new_ranks);

/// Whether the Fortran bindings that are loaded call MPI through our wrappers.
bool fortran_passes_through_us();

/// Whether it is the stand-in or a duplicate of it, and so would have the world's predefined attributes.
bool descends_from_world(MPI_Comm comm);

/// Brings the group of the process set "mpi://WORLD" into the order of the stand-in.
void reorder_like_world(MPI_Group& group);

/// How a callback gets its communicator: as its first argument, but for the last two.
enum class Passing { by_value, by_pointer, fortran, second_by_value, second_by_pointer };

/// A function that calls this one with MPI_COMM_WORLD in place of the stand-in.
Word hiding_stand_in(Word callback, Passing passing);

}  // namespace rankfit::renumber
