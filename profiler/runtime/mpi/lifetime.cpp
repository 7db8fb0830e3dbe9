#include <dlfcn.h>
#include <unistd.h>

#include <algorithm>
#include <cstdio>
#include <exception>
#include <mutex>
#include <string>
#include <utility>
#include <vector>

#include "profiler/parts/parts.hpp"
#include "profiler/runtime/gpu/gpu_libraries.hpp"
#include "profiler/runtime/io/opened_files.hpp"
#include "profiler/runtime/mpi/hooks.hpp"
#include "profiler/runtime/mpi/mpi_state.hpp"
#include "profiler/runtime/rankfit.h"
#include "profiler/runtime/recording/recording.hpp"
#include "profiler/runtime/system/exit_handlers.hpp"
#include "profiler/runtime/system/loaded_objects.hpp"
#include "profiler/runtime/system/redirection.hpp"

// Nothing happens in a process without MPI, so shells and daemons that inherit the preload are left alone.
namespace rankfit::runtime {
namespace {

Recording* recording = nullptr;
std::mutex lifetime_mutex;
pid_t unstarted_process = 0;  // this one, until it starts MPI through a wrapper
bool has_world = false;       // between MPI_Init and MPI_Finalize
#ifdef MPI_SESSION_NULL
std::vector<MPI_Session>& sessions() {
  static auto& open = *new std::vector<MPI_Session>;
  return open;
}
#endif

MPI_Group open_world_group() {
  MPI_Group group{};
#ifdef MPI_SESSION_NULL
  if (!has_world) return REAL(PMPI_Group_from_session_pset)(sessions().front(), "mpi://WORLD", &group), group;
#endif
  REAL(PMPI_Comm_group)(MPI_COMM_WORLD, &group);
  return group;
}

/// Its first line. This call takes no handle, so it is safe with a library of any ABI.
std::string library_version() {
  std::vector<char> text(1 << 16);  // the limit differs between libraries
  int length = 0;
  REAL(PMPI_Get_library_version)(text.data(), &length);
  const std::string version = text.data();
  return version.substr(0, version.find('\n'));
}

void note_unwrapped_functions() {
  for (const std::string_view name : {"MPI_Psend_init", "MPI_Send_c", "MPI_Isendrecv"}) {
    const bool is_wrapped = std::ranges::find(call_names(), name) != call_names().end();
    if (!is_wrapped && library_defines(name.data())) note_gap(Gap::newer_functions);
  }
}

void start() {
  if (recording != nullptr) {
    if (!Recorder::is_on()) note_gap(Gap::later_sessions), recording->finish(), recording->leave();
    return;
  }
  int rank = 0;
  int ranks = 0;
  MPI_Group world = open_world_group();
  REAL(PMPI_Group_rank)(world, &rank);
  REAL(PMPI_Group_size)(world, &ranks);
  REAL(PMPI_Group_free)(&world);
  note_unwrapped_functions();
  redirect_mpi_symbols(Moment::mpi_start);
  if (was_mpi_opened_by_name()) note_gap(Gap::early_pointers);
  note_earlier_communicators();
  note_inherited_files();
  for (const char* variable : {"OMPI_COMM_WORLD_SIZE", "PMI_SIZE"}) {
    if (ranks == 1 && std::atoi(environment(variable).c_str()) > 1) note_gap(Gap::foreign_launcher);
  }
  PeerGroup::prepare(open_world_group, ranks);
  // A lone process may be the driver that launches the real job.
  if (ranks > 1) keep_preload_from_children();

  const auto* collectors = static_cast<const CollectorHooks*>(::dlsym(RTLD_DEFAULT, collector_hooks_symbol));
  ::dlerror();
  if (collectors != nullptr) tracer = collectors->join(mpi_state());
  recording = new Recording({rank, ranks, library_version(), &mpi_state(), collectors, write_opened_files});
  Recorder::switch_on();
  install_exit_handler([](ExitCause) { recording->save(SaveReason::termination); });
  has_started = true;
}

void finish_if_last() {
#ifdef MPI_SESSION_NULL
  if (!sessions().empty()) return;
#endif
  if (has_world || !Recorder::is_on()) return;
  Recorder::switch_off();
  recording->finish();
}

int leave_world(MPI_Comm /*self*/, int /*key*/, void* /*value*/, void* /*extra*/) {
  const std::scoped_lock lock(lifetime_mutex);
  has_world = false;
  finish_if_last();
  return MPI_SUCCESS;
}

/// MPI_Finalize first deletes the attributes of MPI_COMM_SELF, newest first, and the program's may still
/// communicate. Ours is the oldest, and runs before the ranks part.
void finish_in_finalize() {
  int key = 0;
  REAL(PMPI_Comm_create_keyval)
  ([](MPI_Comm, int, void*, void*, void*, int* copied) -> int { return *copied = 0, MPI_SUCCESS; },
   leave_world, &key, nullptr);
  REAL(PMPI_Comm_set_attr)(MPI_COMM_SELF, key, nullptr);
}

void warn_no_profile(const std::exception& error) {
  std::fprintf(stderr, "rankfit: warning: no profile (%s)\n", error.what());
}

/// Before the program can take a pointer from the library.
[[gnu::constructor]] void redirect_linked_library() {
  unstarted_process = ::getpid();
  if (links_library_of_our_abi() && Recording::is_wanted()) redirect_mpi_symbols(Moment::program_start);
}

/// A program that loads MPI late, and takes even MPI_Init from the library itself, never reaches a wrapper.
[[gnu::destructor]] void notice_unseen_start() noexcept try {
  if (unstarted_process != ::getpid()) return;
  const std::vector<LoadedObject> objects = loaded_objects();
  const auto library = std::ranges::find_if(objects, [](const LoadedObject& object) {
    return object.definition_of("PMPI_Get_library_version") != nullptr;
  });
  if (library == objects.end() || library->path.empty() || !Recording::is_wanted() || !library_has_our_abi())
    return;
  int is_initialised = 0;
  REAL(PMPI_Initialized)(&is_initialised);
  if (is_initialised != 0) Recording::report_unseen_start(std::string(library->path));
} catch (const std::exception& error) {
  warn_no_profile(error);
}

}  // namespace

bool matches_library_abi() noexcept try {
  unstarted_process = 0;
  // The stubs of a serial library, such as MUMPS's, have no profiling interface.
  if (!Recording::is_wanted() || find_symbol("PMPI_Get_library_version") == nullptr) return false;
  if (library_has_our_abi()) return true;
  Recording::report_abi_mismatch(library_version());
  return false;
} catch (const std::exception& error) {
  warn_no_profile(error);
  return false;
}

void on_init() noexcept try {
  if (!has_started_a_launched_world()) return;
  const std::scoped_lock lock(lifetime_mutex);
  has_world = true;
  finish_in_finalize();
  start();
} catch (const std::exception& error) {
  warn_no_profile(error);
}

#ifdef MPI_SESSION_NULL
void on_session_init(Unused, Unused, const MPI_Session* session) noexcept try {
  const std::scoped_lock lock(lifetime_mutex);
  sessions().push_back(*session);
  start();
} catch (const std::exception& error) {
  warn_no_profile(error);
}

void on_session_finalize(const MPI_Session* session) noexcept {
  const std::scoped_lock lock(lifetime_mutex);
  if (session != nullptr) std::erase(sessions(), *session);
  finish_if_last();
}
#endif

/// The work is done in a callback, after those of the program.
void on_finalize() noexcept { finalizing_thread = thread_id(); }

void after_finalize() noexcept try {
  finalizing_thread = 0;
  if (recording == nullptr || Recorder::is_on()) return;
  recording->leave();
  recording->join_if_responsible();
} catch (const std::exception& error) {
  warn_no_profile(error);
}

extern "C" [[gnu::visibility("default")]] const NcclSink* rankfit_nccl_sink_1() {
  if (!has_started) return next_nccl_sink();
  // NCCL may start a communicator on a thread of its own, while UCC waits for that inside MPI.
  return nccl_sink([] {
    return mpi_state().current_call() != nullptr ||
           (is_any_thread_in_mpi() && object_named(loaded_objects(), "libucc_tl_nccl.") != nullptr);
  });
}

void on_abort() noexcept { recording->save(SaveReason::termination); }

void on_error() noexcept {
  // A program that has its errors returned may cause any number of them.
  constexpr std::int64_t saves_at_once = 100;
  constexpr std::int64_t nanoseconds_per_save = 30'000'000'000;
  static const std::int64_t first_error = precise_now();
  static std::atomic<std::int64_t> saves = 0;
  if (saves < saves_at_once + (precise_now() - first_error) / nanoseconds_per_save)
    ++saves, recording->save(SaveReason::termination);
}

void on_pcontrol(int level, const char* name) noexcept try {
  if (level == RANKFIT_PHASE_LEVEL) return enter_phase(name == nullptr ? "" : name);
  // Nothing shows whether a name was passed, so only the user can say that the levels 1 and -1 come with one.
  if (level == 1 && recording->settings().pcontrol_has_names) return enter_phase(text_at(name).value_or(""));
  if (level == 0) return enter_phase(parts::off_phase);
  if (level == 2) return recording->save(SaveReason::snapshot);
  enter_phase(level > 2 ? std::to_string(level) : "");
} catch (const std::bad_alloc&) {
  note_gap(Gap::out_of_memory);
}

}  // namespace rankfit::runtime
