#include "profiler/collectors/common/non_mpi.hpp"

#include <sched.h>

#include "profiler/collectors/common/collector.hpp"
#include "profiler/collectors/common/modules.hpp"
#include "profiler/parts/parts.hpp"
#include "profiler/runtime/counting/statistics.hpp"
#include "profiler/runtime/recording/recording.hpp"
#include "profiler/runtime/system/exit_handlers.hpp"
#include "profiler/runtime/system/symbols.hpp"

std::span<const char* const> rankfit::runtime::call_names() { return {}; }

namespace rankfit::collectors {
namespace {

runtime::Recording* recording = nullptr;

/// Each of the many ranks of a job must not write a part of its own while MPI starts. If the program has
/// loaded MPI and never starts it, it is only recorded where no launcher has started it.
bool is_a_later_rank() {
  return !runtime::is_first_by({"OMPI_COMM_WORLD_RANK", "PMIX_RANK", "PMI_RANK", "SLURM_PROCID"});
}

/// The starter of a container enters its namespaces, which only a process with one thread may do. The kernel
/// counts a thread for a moment after it has been joined.
template <class Call>
int as_only_thread(Call call) {
  int result = call();
  if (result == 0 || errno != EINVAL || recording == nullptr || thread_context.is_left_out) return result;
  end_non_mpi_threads();
  for (int tries = 0; (result = call()) != 0 && errno == EINVAL && tries < 50; ++tries) ::usleep(1000);
  return result;
}

}  // namespace

void begin_non_mpi_recording(const runtime::CollectorHooks& collectors) {
  if (runtime::environment(parts::folder_variable).empty() || is_a_later_rank()) return;
  if (has_library("/libmpi") &&
      !runtime::environment("PMIX_RANK").append(runtime::environment("PMI_RANK")).empty())
    return;
  ::unshare(0);  // looks it up, so that our thread does not need the loader for that
  recording = new runtime::Recording({.collectors = &collectors});
  runtime::install_exit_handler([](runtime::ExitCause cause) {
    recording->save(cause == runtime::ExitCause::exit_call ? runtime::SaveReason::finalize
                                                           : runtime::SaveReason::termination);
  });
}

void withdraw_non_mpi_recording() {
  if (recording == nullptr || !is_own_process()) return;
  runtime::remove_exit_handler();
  recording->withdraw();
}

void end_non_mpi_threads() {
  if (recording != nullptr && is_own_process()) recording->leave();
}

#pragma GCC visibility push(default)
extern "C" {
int entry_unshare(int flags) __asm__("unshare");
int entry_setns(int descriptor, int flags) __asm__("setns");
}
#pragma GCC visibility pop

int entry_unshare(int flags) {
  return as_only_thread([&] { return REAL(unshare)(flags); });
}

int entry_setns(int descriptor, int flags) {
  return as_only_thread([&] { return REAL(setns)(descriptor, flags); });
}

}  // namespace rankfit::collectors
