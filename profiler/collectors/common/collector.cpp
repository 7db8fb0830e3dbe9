#include "profiler/collectors/common/collector.hpp"

#include <pthread.h>

#include <algorithm>

#include "profiler/collectors/common/non_mpi.hpp"
#include "profiler/collectors/common/python_frames.hpp"
#include "profiler/collectors/common/thread_stacks.hpp"
#include "profiler/format/schema.hpp"
#include "profiler/runtime/counting/call_timer.hpp"
#include "profiler/runtime/counting/phases.hpp"
#include "profiler/runtime/gpu/gpu_libraries.hpp"
#include "profiler/runtime/io/io_counts.hpp"
#include "profiler/runtime/recording/recording.hpp"
#include "profiler/runtime/system/exit_handlers.hpp"
#include "profiler/runtime/system/process.hpp"

namespace rankfit::collectors {

std::atomic<std::int64_t> rank_started_at = 0;

namespace {

constinit std::array<Collector, schema::collectors.size()> collectors;
std::atomic<std::size_t> collector_count = 0;
bool is_started = false;
bool can_unwind = false;
std::atomic<bool> is_in_child = false;
std::atomic<bool> is_stopped = false;
std::atomic<const runtime::MpiState*> mpi = nullptr;
std::atomic<std::int64_t> own_cpu_ns = 0;
const runtime::IoHooks* io_hooks = nullptr;

/// These inherit the preload on the way to the program. Some need to be the only thread of their process.
bool is_launcher_or_shell(std::string_view name) {
  constexpr std::array names{"sh",      "bash",    "dash",    "zsh",  "csh",     "tcsh",      "ksh",
                             "env",     "time",    "timeout", "nice", "nohup",   "stdbuf",    "setsid",
                             "taskset", "numactl", "ssh",     "ip",   "unshare", "nsenter",   "srun",
                             "salloc",  "flux",    "orted",   "prte", "prted",   "apptainer", "singularity",
                             "starter", "rankfit", "tee",     "prun", "aprun",   "jsrun",     "hwloc-bind"};
  constexpr std::array starts{"mpirun", "mpiexec", "orterun", "prterun", "hydra_", "qemu-"};
  return std::ranges::count(names, name) > 0 ||
         std::ranges::any_of(starts, [&](std::string_view start) { return name.starts_with(start); });
}

const runtime::TraceHooks* join(const runtime::MpiState& state) {
  withdraw_non_mpi_recording();
  rank_started_at = runtime::precise_now();
  mpi = &state;
  const runtime::TraceHooks* trace = nullptr;
  for (const Collector& collector : loaded_collectors())
    trace = collector.trace != nullptr ? collector.trace : trace;
  return trace;
}

/// The tree comes last, so that it has all that the others name, although threads go on adding to it.
void write(runtime::PartFile& out, int rank) {
  if (collector_count == 0 || is_in_child) return;
  for_each_collector(&Collector::write_records, out, rank);
  begin_record(out, schema::Kind::code)
      << R"(,"rank":)" << rank << (can_unwind ? "," : R"(,"no_unwinder":true,)");
  if (const char* version = python::unknown_version())
    write_text(out << R"("unknown_python":)", version), out << ",";
  for_each_collector(&Collector::write_members, out);
  write_threads(out);
  write_paths(out << ",");
  write_modules(out << ",");
  out << "}\n";
}

void stop() {
  if (is_collecting()) for_each_collector(&Collector::stop);
  is_stopped = true;
}

void leave_in_child() {
  is_in_child = true;
  thread_context.thread = nullptr;
  thread_context.is_left_out = true;
  for_each_collector(&Collector::leave_in_child);
}

}  // namespace

extern "C" [[gnu::visibility("default")]] constinit const runtime::CollectorHooks rankfit_collector_side_1{
    join, stop, write, write_thread_stacks, [] { return own_cpu_ns.load(); }, &io_hooks};

extern "C" [[gnu::visibility("default")]] const runtime::NcclSink* rankfit_nccl_sink_1() try {
  if (mpi != nullptr || !is_collecting()) return runtime::next_nccl_sink();
  return record_as_nccl_rank(rankfit_collector_side_1) ? runtime::nccl_sink(nullptr) : nullptr;
} catch (const std::exception&) {
  return nullptr;
}

/// The runtime also loads this library later, on a thread of its own, only to take stacks.
[[gnu::constructor]] static void start() try {
  const bool is_preloaded = runtime::thread_id() == ::getpid();
  if (is_preloaded && !is_wanted()) return;
  const int error = errno;
  find_program_module();
  can_unwind = load_unwinder();
  python::find_interpreter();
  if (!is_preloaded) return;
  ::pthread_atfork(nullptr, nullptr, leave_in_child);
  begin_thread();
  is_started = true;
  begin_non_mpi_recording(rankfit_collector_side_1);
  errno = error;
} catch (const std::exception&) {
  is_started = false;
}

bool add_collector(const Collector& collector) {
  if (!is_started || collector_count == collectors.size()) return false;
  collectors[collector_count] = collector;
  ++collector_count;
  if (collector.io != nullptr) io_hooks = collector.io;
  return true;
}

std::span<const Collector> loaded_collectors() { return {collectors.data(), collector_count}; }

bool is_wanted() {
  std::array<char, PATH_MAX> program{};
  const std::string_view path(
      program.data(), std::max<ssize_t>(0, ::readlink("/proc/self/exe", program.data(), program.size())));
  return runtime::Recording::is_wanted() && !is_launcher_or_shell(path.substr(path.rfind('/') + 1));
}

bool is_own_process() { return !is_in_child; }
bool is_collecting() { return is_started && !is_stopped && !is_in_child; }

bool is_measured() {
  const runtime::MpiState* state = mpi;
  return state != nullptr ? state->is_measured() : runtime::is_in_measured_phase();
}

OpenCall current_mpi_call() {
  const runtime::MpiState* state = mpi;
  return {.name = state != nullptr ? state->current_call() : nullptr, .is_mpi = true};
}

OpenCall current_io_call() {
  const runtime::MpiState* state = mpi;
  return {state != nullptr ? state->current_io_call() : runtime::io::this_thread.function};
}

decltype(&runtime::io::count_byte_call) byte_call_counter() {
  const runtime::MpiState* state = mpi;
  return state != nullptr ? state->count_byte_call : runtime::io::count_byte_call;
}

void take_signal(int signal, bool (*handler)(siginfo_t*, void*)) { runtime::claim_signal(signal, handler); }

void add_own_cpu_ns(std::int64_t nanoseconds) {
  own_cpu_ns.fetch_add(nanoseconds, std::memory_order_relaxed);
}

}  // namespace rankfit::collectors
