#include <algorithm>
#include <cstdio>
#include <exception>
#include <string>
#include <utility>
#include <vector>

#include "profiler/runtime/hooks.hpp"
#include "profiler/runtime/recording.hpp"

// Nothing happens before MPI has started, so shells and daemons that inherit the preload are left alone.
namespace rankfit::runtime {
namespace {

Recording* recording = nullptr;

/// Its first line. This call takes no handle, so it is safe with a library of any ABI.
std::string library_version() {
  std::vector<char> text(1 << 16);  // the limit differs between libraries
  int length = 0;
  REAL(PMPI_Get_library_version)(text.data(), &length);
  const std::string version = text.data();
  return version.substr(0, version.find('\n'));
}

/// With the handles and constants of another ABI, the runtime would crash the program or miscount.
bool library_has_our_abi() {
  const bool is_open_mpi = find_symbol("ompi_mpi_comm_world") != nullptr;
#ifdef OPEN_MPI
  return is_open_mpi;
#else
  // MPICH's handles are integers; the standard ABI, which has this function, has pointers.
  return !is_open_mpi && find_symbol("MPIR_Dup_fn") != nullptr;
#endif
}

bool was_spawned() {
  MPI_Comm parent{};
  REAL(PMPI_Comm_get_parent)(&parent);
  return parent != MPI_COMM_NULL;
}

void note_unwrapped_functions() {
  for (const std::string_view name : {"MPI_Psend_init", "MPI_Send_c", "MPI_Isendrecv"}) {
    const bool is_wrapped = std::ranges::find(call_names(), name) != call_names().end();
    if (!is_wrapped && find_symbol(name.data()) != nullptr) note_gap(Gap::newer_functions);
  }
}

void finish() {
  if (!Recorder::is_on()) return;
  Recorder::switch_off();
  recording->save(true);
}

/// MPI_Finalize first deletes the attributes of MPI_COMM_SELF, newest first, and the program's may still
/// communicate. Ours is the oldest, and runs before the ranks part.
void finish_in_finalize() {
  int key = 0;
  REAL(PMPI_Comm_create_keyval)
  ([](MPI_Comm, int, void*, void*, void*, int* copied) { return *copied = 0, MPI_SUCCESS; },
   [](MPI_Comm, int, void*, void*) { return finish(), MPI_SUCCESS; }, &key, nullptr);
  REAL(PMPI_Comm_set_attr)(MPI_COMM_SELF, key, nullptr);
}

void complain(const std::exception& error) {
  std::fprintf(stderr, "rankfit: warning: no profile (%s)\n", error.what());
}

}  // namespace

void on_init() noexcept try {
  if (recording != nullptr || !Recording::is_wanted()) return;
  if (!library_has_our_abi()) return Recording::report_misfit(library_version());
  if (was_spawned()) return;
  int rank = 0;
  int ranks = 0;
  REAL(PMPI_Comm_rank)(MPI_COMM_WORLD, &rank);
  REAL(PMPI_Comm_size)(MPI_COMM_WORLD, &ranks);
  note_unwrapped_functions();
  PeerGroup::prepare();
  finish_in_finalize();
  CallTimer::calibrate();
  recording = new Recording(rank, ranks, library_version());
  Recorder::switch_on();
} catch (const std::exception& error) {
  complain(error);
}

void after_finalize() noexcept try {
  finish();
  if (const Recording* finished = std::exchange(recording, nullptr)) finished->join_if_responsible();
} catch (const std::exception& error) {
  complain(error);
}

}  // namespace rankfit::runtime

/// A program built with AddressSanitizer would otherwise refuse to start behind a preloaded library.
extern "C" [[gnu::visibility("default")]] const char*
__asan_default_options() {  // NOLINT(bugprone-reserved-identifier)
  return "verify_asan_link_order=0";
}
