#include "profiler/collectors/common/non_mpi.hpp"

#include <sched.h>

#include <mutex>

#include "profiler/collectors/common/collector.hpp"
#include "profiler/collectors/common/modules.hpp"
#include "profiler/parts/parts.hpp"
#include "profiler/runtime/counting/statistics.hpp"
#include "profiler/runtime/gpu/gpu_libraries.hpp"
#include "profiler/runtime/io/opened_files.hpp"
#include "profiler/runtime/recording/recording.hpp"
#include "profiler/runtime/system/exit_handlers.hpp"
#include "profiler/runtime/system/process.hpp"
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

/// By the variables of torchrun, or of a launcher.
std::optional<std::pair<int, int>> rank_and_ranks() {
  constexpr std::array variables{
      std::pair("RANK", "WORLD_SIZE"), std::pair("OMPI_COMM_WORLD_RANK", "OMPI_COMM_WORLD_SIZE"),
      std::pair("PMI_RANK", "PMI_SIZE"), std::pair("SLURM_PROCID", "SLURM_NTASKS")};
  for (const auto& [rank_variable, size_variable] : variables) {
    const std::string text = runtime::environment(rank_variable);
    const int rank = std::atoi(text.c_str());
    const int ranks = std::atoi(runtime::environment(size_variable).c_str());
    if (!text.empty() && rank >= 0 && rank < ranks) return std::pair(rank, ranks);
  }
  return std::nullopt;
}

void start_recording(const runtime::Recording::Setup& setup) {
  // These look up what they wrap, so that our thread does not need the loader for that.
  ::unshare(0);
  runtime::thread_id();  // by syscall
  recording = new runtime::Recording(setup);
  runtime::install_exit_handler([](runtime::ExitCause cause) {
    recording->save(cause == runtime::ExitCause::exit_call ? runtime::SaveReason::finalize
                                                           : runtime::SaveReason::termination);
  });
}

}  // namespace

void begin_non_mpi_recording(const runtime::CollectorHooks& collectors) {
  if (runtime::environment(parts::folder_variable).empty() || is_a_later_rank()) return;
  if (has_library("/libmpi") &&
      !runtime::environment("PMIX_RANK").append(runtime::environment("PMI_RANK")).empty())
    return;
  start_recording({.collectors = &collectors});
}

bool record_as_nccl_rank(const runtime::CollectorHooks& collectors) {
  static std::once_flag once;
  std::call_once(once, [&] {
    const auto place = rank_and_ranks();
    if (!place || place->second == 1 || runtime::environment(parts::folder_variable).empty()) return;
    withdraw_non_mpi_recording();
    rank_started_at = runtime::precise_now();
    start_recording({.rank = place->first,
                     .ranks = place->second,
                     .collectors = &collectors,
                     .write_files = runtime::write_opened_files});
  });
  return recording != nullptr;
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
