// The entry points. Each function is defined as MPI_X and as PMPI_X, and calls the next of its name. So the
// Fortran bindings and other tools, which call the latter, all see one world.

#include <strings.h>

#include <span>
#include <string_view>

#include "profiler/renumber/functions.hpp"
#include "profiler/renumber/launcher_rank.hpp"
#include "profiler/renumber/lifetime.hpp"
#include "profiler/renumber/world.hpp"
#include "profiler/runtime/system/loaded_objects.hpp"

namespace rankfit::renumber {
namespace {

using runtime::at;
using runtime::LateSymbol;

template <class... Words>
[[gnu::noinline, gnu::cold]] int look_up_and_forward(LateSymbol& next, Words... words) {
  return reinterpret_cast<int (*)(Words...)>(next.get())(words...);
}

// The actions of calls.cmake. They get the arguments with the stand-in in them already.

template <class... Words>
[[gnu::always_inline]] inline int forward(LateSymbol& next, Words... words) {
  void* function = next.if_known();
  if (function == nullptr) [[unlikely]]
    return look_up_and_forward(next, words...);
  return reinterpret_cast<int (*)(Words...)>(function)(words...);
}

int start(LateSymbol& next, auto... words) {
  const std::size_t own_objects = runtime::loaded_objects().size();
  const int result = forward(next, words...);
  if (result == MPI_SUCCESS) on_init(own_objects);
  return result;
}

int finish(LateSymbol& next) {
  on_finalize();
  return forward(next);
}

/// An error that belongs to no communicator may be raised on the real world.
int set_error_handler(LateSymbol& next, Word comm, Word handler) {
  const int result = forward(next, comm, handler);
  return result == MPI_SUCCESS && is_stand_in(comm)
             ? forward(next_PMPI_Comm_set_errhandler, Word{world.real}, handler)
             : result;
}

/// Only the real world has the predefined attributes.
int get_attribute(LateSymbol& next, Word comm, Word key, Word value, Word is_found) {
  const int result = forward(next, comm, key, value, is_found);
  if (result != MPI_SUCCESS || world.difference == 0 || *at<int>(is_found) != 0 ||
      !descends_from_world((MPI_Comm)comm))  // NOLINT(performance-no-int-to-ptr)
    return result;
  return forward(next_PMPI_Comm_get_attr, Word{world.real}, key, value, is_found);
}

#ifdef MPI_SESSION_NULL
int start_session(LateSymbol& next, auto... words) {
  on_session_init();
  const LaunchersRankShown shown;
  return forward(next, words...);
}

int get_process_set(LateSymbol& next, Word session, Word name, Word group) {
  const int result = forward(next, session, name, group);
  if (result == MPI_SUCCESS && ::strcasecmp(at<const char>(name), "mpi://WORLD") == 0)
    reorder_like_world(*at<MPI_Group>(group));
  return result;
}
#endif

}  // namespace

#define RANKFIT_APPEND(...) __VA_OPT__(, ) __VA_ARGS__
#define RANKFIT_ENTRY(symbol, action, parameters, arguments)                                \
  constinit LateSymbol next_##symbol(#symbol);                                              \
  extern "C" [[gnu::visibility("default")]] int entry_##symbol parameters __asm__(#symbol); \
  int entry_##symbol parameters { return action(next_##symbol RANKFIT_APPEND arguments); }

#define RANKFIT_CALL(name, action, parameters, arguments, words)                        \
  constinit LateSymbol next_##name(#name);                                              \
  static bool comes_back_##name = false;                                                \
  extern "C" [[gnu::visibility("default")]] int entry_##name parameters __asm__(#name); \
  int entry_##name parameters {                                                         \
    return comes_back_##name ? forward(next_##name RANKFIT_APPEND words)                \
                             : action(next_##name RANKFIT_APPEND arguments);            \
  }                                                                                     \
  RANKFIT_ENTRY(P##name, action, parameters, arguments)
#define RANKFIT_DECLARED(name)
#include "renumber_calls.inc"
#undef RANKFIT_CALL
#undef RANKFIT_DECLARED

// The Fortran bindings reach attributes and callbacks through the library's inner functions.

namespace {

/// The arguments are the communicator, the key, the value, whether it was found, and the error.
int get_fortran_attribute(LateSymbol& next, Word comm, Word key, Word value, Word is_found, Word error) {
  forward(next, for_fortran_library(comm), key, value, is_found, error);
#ifdef OPEN_MPI
  const bool has_failed = error != 0 && *at<MPI_Fint>(error) != MPI_SUCCESS;
  if (world.difference != 0 && !has_failed && *at<MPI_Fint>(is_found) == 0 &&
      descends_from_world(REAL(PMPI_Comm_f2c)(*at<MPI_Fint>(for_fortran_library(comm)))))
    forward(next, reinterpret_cast<Word>(&world.real_in_fortran), key, value, is_found, error);
#endif
  return 0;
}

Word fortran_callback(Word function) { return hiding_stand_in(function, Passing::fortran); }

}  // namespace

#define RANKFIT_FORTRAN_77(name, ...) \
  RANKFIT_ENTRY(mpi_##name##_, __VA_ARGS__) RANKFIT_ENTRY(pmpi_##name##_, __VA_ARGS__)
#define RANKFIT_FORTRAN(name, old_name, ...) \
  RANKFIT_FORTRAN_77(name, __VA_ARGS__)      \
  RANKFIT_FORTRAN_77(old_name, __VA_ARGS__)  \
  RANKFIT_FORTRAN_77(name##_f08, __VA_ARGS__) RANKFIT_ENTRY(pmpir_##name##_f08_, __VA_ARGS__)

RANKFIT_FORTRAN(comm_set_attr, attr_put, forward, (Word a1, Word a2, Word a3, Word a4),
                (for_fortran_library(a1), a2, a3, a4))
RANKFIT_FORTRAN(comm_get_attr, attr_get, get_fortran_attribute, (Word a1, Word a2, Word a3, Word a4, Word a5),
                (a1, a2, a3, a4, a5))
RANKFIT_FORTRAN(comm_create_keyval, keyval_create, forward, (Word a1, Word a2, Word a3, Word a4, Word a5),
                (fortran_callback(a1), fortran_callback(a2), a3, a4, a5))
RANKFIT_FORTRAN(comm_create_errhandler, errhandler_create, forward, (Word a1, Word a2, Word a3),
                (fortran_callback(a1), a2, a3))

#ifdef MPICH_VERSION
// MPICH's C++ bindings make the callback's object of the handle in functions that they register with these.
RANKFIT_ENTRY(MPII_Errhandler_set_cxx, forward, (Word a1, Word a2),
              (a1, hiding_stand_in(a2, Passing::second_by_pointer)))
RANKFIT_ENTRY(MPII_Keyval_set_proxy, forward, (Word a1, Word a2, Word a3),
              (a1, hiding_stand_in(a2, Passing::second_by_value),
               hiding_stand_in(a3, Passing::second_by_value)))
#endif

std::span<const WrappedFunction> wrapped_functions() {
#define RANKFIT_CALL(name, ...) {#name, &next_##name, &comes_back_##name},
#define RANKFIT_DECLARED(name)
  static const WrappedFunction functions[] = {
#include "renumber_calls.inc"
  };
#undef RANKFIT_CALL
#undef RANKFIT_DECLARED
  return functions;
}

std::span<const std::string_view> declared_functions() {
#define RANKFIT_CALL(name, ...) #name,
#define RANKFIT_DECLARED(name) #name,
  static constexpr std::string_view names[] = {
#include "renumber_calls.inc"
  };
  return names;
}

}  // namespace rankfit::renumber
