#include "profiler/collectors/common/thread_stacks.hpp"

#include <algorithm>
#include <csignal>
#include <cstdio>
#include <memory>
#include <thread>
#include <vector>

#include "profiler/collectors/common/threads.hpp"
#include "profiler/collectors/common/unwinder.hpp"
#include "profiler/format/schema.hpp"
#include "profiler/runtime/recording/periodic_thread.hpp"
#include "profiler/runtime/system/folder_entries.hpp"
#include "profiler/runtime/system/process.hpp"
#include "profiler/runtime/system/signal_lock.hpp"

// A thread that waits in the kernel is unwound from here. One that runs unwinds itself, on the signal of a
// timer for its CPU time, which the kernel sends only on the way back to the program.
namespace rankfit::collectors {
namespace {

using namespace std::chrono_literals;

struct UnwindRequest {
  std::atomic<int> thread = 0;  // until its handler has taken the request
  std::atomic<bool> is_done = false;
  const runtime::MpiState* mpi = nullptr;
  const char* call = nullptr;
  Stack stack{};
} unwind_request;

void on_unwind_signal(int /*signal*/, siginfo_t* /*info*/, void* context) {
  const int error = errno;
  int thread = runtime::thread_id();
  runtime::without_cancellation([&] {
    if (thread_context.is_inside || !unwind_request.thread.compare_exchange_strong(thread, 0)) return;
    unwind_request.call = unwind_request.mpi != nullptr ? unwind_request.mpi->call_of(thread) : nullptr;
    unwind(*static_cast<ucontext_t*>(context), {.name = unwind_request.call, .is_mpi = true},
           unwind_request.stack);
    unwind_request.is_done = true;
  });
  errno = error;
}

/// One that is ignored by default, and that the program does not use: then a late one does no harm.
class BorrowedSignal {
 public:
  BorrowedSignal() {
    struct sigaction action {};
    action.sa_sigaction = on_unwind_signal;
    action.sa_flags = SA_SIGINFO | SA_RESTART;
    ::sigfillset(&action.sa_mask);
    for (const int signal : {SIGURG, SIGWINCH}) {
      if (number_ == 0 && ::sigaction(signal, nullptr, &earlier_) == 0 && earlier_.sa_handler == SIG_DFL)
        ::sigaction(number_ = signal, &action, nullptr);
    }
  }
  BorrowedSignal(const BorrowedSignal&) = delete;
  BorrowedSignal& operator=(const BorrowedSignal&) = delete;
  ~BorrowedSignal() {
    if (struct sigaction now{};
        number_ != 0 && ::sigaction(number_, nullptr, &now) == 0 && now.sa_sigaction == on_unwind_signal)
      ::sigaction(number_, &earlier_, nullptr);
  }

  int number() const { return number_; }

 private:
  int number_ = 0;
  struct sigaction earlier_ {};
};

std::string task_file(int thread, const char* name) {
  return runtime::read_start("/proc/self/task/" + std::to_string(thread) + "/" + name);
}

/// Without end for a thread that is gone.
std::chrono::duration<double> cpu_time_of(int thread) {
  timespec time{};
  if (::clock_gettime(cpu_clock_of(thread), &time) != 0) return std::chrono::duration<double>::max();
  return std::chrono::seconds(time.tv_sec) + std::chrono::nanoseconds(time.tv_nsec);
}

struct ThreadSnapshot {
  Stack stack{};
  const char* call = nullptr;
  bool is_blocked = false;
};

/// The file ends with the stack pointer and the instruction, unless the thread is running.
bool snapshot_if_blocked(int thread, const runtime::MpiState* mpi, ThreadSnapshot& snapshot) {
  const std::string state = task_file(thread, "syscall");
  const std::size_t last = state.rfind(" 0x");
  Address stack_pointer = 0;
  Address instruction = 0;
  if (last == std::string::npos ||
      std::sscanf(state.c_str() + state.rfind(' ', last - 1), "%lx %lx", &stack_pointer, &instruction) != 2)
    return false;
  snapshot.call = mpi != nullptr ? mpi->call_of(thread) : nullptr;
  unwind_blocked(stack_pointer, instruction, {.name = snapshot.call, .is_mpi = true}, snapshot.stack);
  return snapshot.is_blocked = task_file(thread, "syscall") == state;
}

ThreadSnapshot take_snapshot(int thread, int signal, const runtime::MpiState* mpi) {
  // A thread that has had this much CPU time without an answer blocks the signal. One that waits for a CPU
  // gets longer.
  constexpr auto enough_cpu_time = 200ms;
  constexpr auto patience = 3s;
  ThreadSnapshot snapshot;
  if (snapshot_if_blocked(thread, mpi, snapshot)) return snapshot;
  unwind_request.mpi = mpi;
  unwind_request.is_done = false;
  unwind_request.thread = thread;
  sigevent event{};
  event.sigev_notify = SIGEV_THREAD_ID;
  event.sigev_signo = signal;
  event._sigev_un._tid = thread;
  timer_t timer{};
  const bool has_timer = signal != 0 && ::timer_create(cpu_clock_of(thread), &event, &timer) == 0;
  const itimerspec often{{0, 1'000'000}, {0, 1'000'000}};
  if (has_timer) ::timer_settime(timer, 0, &often, nullptr);
  const auto end = std::chrono::steady_clock::now() + patience;
  const auto cpu_end = cpu_time_of(thread) + enough_cpu_time;
  while (unwind_request.thread != 0 && !snapshot_if_blocked(thread, mpi, snapshot) &&
         std::chrono::steady_clock::now() < end && cpu_time_of(thread) < cpu_end)
    std::this_thread::sleep_for(1ms);
  if (has_timer) ::timer_delete(timer);
  if (unwind_request.thread.exchange(0) == 0) {
    while (!unwind_request.is_done) std::this_thread::sleep_for(100us);
    return {.stack = unwind_request.stack, .call = unwind_request.call};
  }
  if (snapshot.is_blocked) return snapshot;
  snapshot.call = mpi != nullptr ? mpi->call_of(thread) : nullptr;
  snapshot.stack.size = 0;
  if (snapshot.call != nullptr) snapshot.stack.room[snapshot.stack.size++] = Frame::named(snapshot.call);
  snapshot.stack.room[snapshot.stack.size++] = Frame::named("(no answer)");
  return snapshot;
}

/// The main thread comes first.
std::vector<int> program_threads() {
  std::vector<int> found;
  runtime::for_each_entry("/proc/self/task", [&](const dirent64& entry, int /*folder*/) {
    const int thread = std::atoi(entry.d_name);
    if (thread > 0 && task_file(thread, "comm") != runtime::own_thread_name + std::string("\n"))
      found.push_back(thread);
    return true;
  });
  return found;
}

}  // namespace

void write_thread_stacks(runtime::PartFile& out, int rank, const runtime::MpiState* mpi) {
  const BorrowedSignal signal;
  std::vector<std::pair<std::size_t, Frame>> paths;  // parent and frame
  begin_record(out, schema::Kind::stacks) << R"(,"rank":)" << rank << R"(,"threads":[)";
  const std::vector<int> threads = program_threads();
  for (const int thread : threads) {
    const ThreadSnapshot snapshot = take_snapshot(thread, signal.number(), mpi);
    for (std::size_t i = snapshot.stack.size; i-- > 0;)
      paths.emplace_back(i + 1 == snapshot.stack.size ? 0 : paths.size(), snapshot.stack.room[i]);
    out << (thread == threads.front() ? "{" : ",{");
    if (snapshot.call != nullptr) mpi->write_peers(out << R"("call":")" << snapshot.call << "\",", thread);
    out << R"("thread":)" << (thread == ::getpid() ? 0 : thread) << R"(,"blocked":)"
        << (snapshot.is_blocked ? "true" : "false") << R"(,"path":)"
        << (snapshot.stack.size > 0 ? paths.size() : 0) << "}";
  }
  out << R"(],"paths":[)";
  for (const auto& path : paths) {
    path.second.write(out << (&path == paths.data() ? "[" : ",[") << path.first << ",");
    out << "]";
  }
  write_modules(out << "],");
  out << "}\n";
}

}  // namespace rankfit::collectors
