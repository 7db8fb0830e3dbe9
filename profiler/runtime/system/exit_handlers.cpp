#include "profiler/runtime/system/exit_handlers.hpp"

#include <dlfcn.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <atomic>
#include <cerrno>
#include <csignal>
#include <cstdlib>
#include <utility>

#include "profiler/runtime/system/signal_lock.hpp"

namespace rankfit::runtime {
namespace {

using Action = struct sigaction;
using Handler = void (*)(int);

/// A handler for one of these usually ends the process.
constexpr std::array fatal_signals{SIGTERM, SIGINT,  SIGHUP, SIGQUIT, SIGXCPU,
                                   SIGABRT, SIGSEGV, SIGBUS, SIGFPE,  SIGILL};
/// These, and the real-time signals, end it only if it has no handler.
constexpr std::array ordinary_signals{SIGUSR1, SIGUSR2, SIGALRM,   SIGPIPE, SIGXFSZ, SIGSYS,
                                      SIGTRAP, SIGPROF, SIGVTALRM, SIGIO,   SIGPWR};
/// Virtual machines and garbage collectors handle faults all the time.
constexpr int most_saves_before_handlers = 4;

std::atomic<void (*)(ExitCause)> exit_handler = nullptr;
pid_t watched_process = 0;
bool has_own_signal_stack = false;
std::atomic<int> claimed_signal = 0;
bool (*claimed_handler)(siginfo_t*, void*) = nullptr;
SignalLock actions_lock;
std::array<Action, NSIG> program_actions{};
std::array<std::atomic<int>, NSIG> saves_before_handler{};

/// The C library's functions, found at load time, since a signal handler may be the first to need them.
template <class Function>
struct Original {
  Function* get() {
    return function != nullptr ? function : function = reinterpret_cast<Function*>(::dlsym(RTLD_NEXT, name));
  }

  const char* name;
  Function* function = nullptr;
};
constinit Original<int(int, const Action*, Action*)> original_sigaction{"sigaction"};
constinit Original<Handler(int, Handler)> original_signal{"signal"};
constinit Original<Handler(int, Handler)> original_sysv_signal{"__sysv_signal"};
constinit Original<Handler(int, Handler)> original_sigset{"sigset"};
constinit Original<void(int)> original_exit{"_exit"};

[[gnu::constructor]] void find_originals() {
  original_sigaction.get();
  original_signal.get();
  original_sysv_signal.get();
  original_sigset.get();
  original_exit.get();
}

/// False in a child, which has a copy of the counts and of any lock that was held.
bool is_watched() { return exit_handler.load() != nullptr && ::getpid() == watched_process; }

void run_exit_handler(ExitCause cause) {
  const int error = errno;
  if (is_watched()) exit_handler.load()(cause);
  errno = error;
}

[[gnu::destructor]] void on_normal_exit() { run_exit_handler(ExitCause::exit_call); }

/// A signal stack that the program made for its own handler may be too small for more.
bool stack_has_room() {
  constexpr std::size_t needed = 64 << 10;
  stack_t stack{};
  return ::sigaltstack(nullptr, &stack) != 0 || (stack.ss_flags & SS_ONSTACK) == 0 || stack.ss_size >= needed;
}

/// A file system that does not answer must not keep a doomed process alive.
void run_exit_handler_with_timeout() {
  sigevent kill{};
  kill.sigev_notify = SIGEV_SIGNAL;
  kill.sigev_signo = SIGKILL;
  const itimerspec once{{}, {30, 0}};
  timer_t timer{};
  const bool has_timer = ::timer_create(CLOCK_MONOTONIC, &kill, &timer) == 0;
  if (has_timer) ::timer_settime(timer, 0, &once, nullptr);
  run_exit_handler(ExitCause::signal);
  if (has_timer) ::timer_delete(timer);  // a core file may take longer
}

void intercept_again(int signal);

void interposed_handler(int signal, siginfo_t* info, void* context) {
  const Action action = program_actions[signal];
  if (action.sa_handler == SIG_IGN) return;  // another thread is just changing it
  if (action.sa_handler != SIG_DFL) {
    if ((action.sa_flags & SA_RESETHAND) != 0) intercept_again(signal);
    if (saves_before_handler[signal] < most_saves_before_handlers && stack_has_room())
      ++saves_before_handler[signal], run_exit_handler(ExitCause::signal);
    return action.sa_sigaction(signal, info, context);
  }
  run_exit_handler_with_timeout();
  original_sigaction.get()(signal, &action, nullptr);
  // A fault comes again when its instruction is retried, and so keeps its address in the core file.
  const bool comes_again = info->si_code > 0 && (signal == SIGSEGV || signal == SIGILL);
  if (comes_again) return;
  // It must arrive now: after ppoll or sigsuspend, returning would block it again.
  sigset_t only;
  ::sigemptyset(&only);
  ::sigaddset(&only, signal);
  ::pthread_sigmask(SIG_UNBLOCK, &only, nullptr);
  ::raise(signal);
}

bool is_in(const auto& signals, int signal) { return std::ranges::find(signals, signal) != signals.end(); }

/// Puts our handler in front of the action that the signal has now.
void intercept(int signal) {
  const bool is_fatal = is_in(fatal_signals, signal);
  Action action{};
  if ((!is_fatal && !is_in(ordinary_signals, signal) && signal < SIGRTMIN) ||
      original_sigaction.get()(signal, nullptr, &action) != 0)
    return;
  if (action.sa_sigaction == interposed_handler || action.sa_handler == SIG_IGN ||
      (action.sa_handler != SIG_DFL && !is_fatal))
    return;
  program_actions[signal] = action;
  if (action.sa_handler == SIG_DFL) action.sa_flags = 0;
  // A signal stack of someone else's may be too small for the program's handler.
  const bool needs_signal_stack = signal == SIGSEGV && (has_own_signal_stack || action.sa_handler == SIG_DFL);
  action.sa_flags |= SA_SIGINFO | (needs_signal_stack ? SA_ONSTACK : 0);
  action.sa_sigaction = interposed_handler;
  original_sigaction.get()(signal, &action, nullptr);
}

/// Runs one of the C library's functions for changing a signal's action, and then steps in front again.
template <class Change>
void change_action(int signal, Change change) {
  if (!is_watched()) return change();
  const SignalLock::Held held(actions_lock);
  change();
  const int error = errno;
  intercept(signal);
  errno = error;
}

void intercept_again(int signal) {
  change_action(signal, [] {});
}

bool is_claimed(int signal) { return signal != 0 && signal == claimed_signal; }

Handler program_handler(Handler handler, int signal) {
  const bool is_ours = reinterpret_cast<void*>(handler) == reinterpret_cast<void*>(interposed_handler);
  return is_ours ? program_actions[signal].sa_handler : handler;
}

Handler change_handler(Handler (*original)(int, Handler), int signal, Handler handler) {
  if (is_claimed(signal)) return std::exchange(program_actions[signal].sa_handler, handler);
  Handler earlier = SIG_ERR;
  change_action(signal, [&] { earlier = program_handler(original(signal, handler), signal); });
  return earlier;
}

/// A stack overflow leaves no room for a handler. The program's own handler gets as much room here as it had
/// before; pages that are never touched cost nothing.
void provide_signal_stack() {
  stack_t stack{};
  if (::sigaltstack(nullptr, &stack) != 0 || (stack.ss_flags & SS_DISABLE) == 0) return;
  rlimit limit{};
  ::getrlimit(RLIMIT_STACK, &limit);
  const std::size_t size = std::clamp<rlim_t>(limit.rlim_cur, 1 << 20, 16 << 20);
  stack = {::mmap(nullptr, size, PROT_READ | PROT_WRITE,
                  MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE | MAP_STACK, -1, 0),
           0, size};
  if (stack.ss_sp == MAP_FAILED) return;  // NOLINT(performance-no-int-to-ptr)
  ::mprotect(stack.ss_sp, 1, PROT_NONE);  // a guard page
  has_own_signal_stack = ::sigaltstack(&stack, nullptr) == 0;
}

}  // namespace

void install_exit_handler(void (*handler)(ExitCause)) {
  provide_signal_stack();
  watched_process = ::getpid();
  exit_handler = handler;
  for (int signal = 1; signal < NSIG; ++signal) intercept_again(signal);
  std::at_quick_exit(on_normal_exit);
}

void remove_exit_handler() {
  const SignalLock::Held held(actions_lock);
  exit_handler = nullptr;
  for (int signal = 1; signal < NSIG; ++signal) {
    if (Action action{};
        original_sigaction.get()(signal, nullptr, &action) == 0 && action.sa_sigaction == interposed_handler)
      original_sigaction.get()(signal, &program_actions[signal], nullptr);
  }
}

void claim_signal(int signal, bool (*handler)(siginfo_t*, void*)) {
  const SignalLock::Held held(actions_lock);
  claimed_handler = handler;
  Action action{};
  action.sa_sigaction = [](int number, siginfo_t* info, void* context) {
    bool was_handled = false;
    without_cancellation([&] { was_handled = claimed_handler(info, context); });
    if (!was_handled) interposed_handler(number, info, context);
  };
  action.sa_flags = SA_SIGINFO | SA_RESTART;
  ::sigfillset(&action.sa_mask);
  Action earlier{};
  original_sigaction.get()(signal, &action, &earlier);
  if (earlier.sa_sigaction != interposed_handler) program_actions[signal] = earlier;
  claimed_signal = signal;
}

// The C library's functions, under names that do not clash with its declarations.
#pragma GCC visibility push(default)
extern "C" {
int entry_sigaction(int signal, const Action* action, Action* earlier) __asm__("sigaction");
Handler entry_signal(int signal, Handler handler) __asm__("signal");
Handler entry_sysv_signal(int signal, Handler handler) __asm__("__sysv_signal");
Handler entry_sigset(int signal, Handler handler) __asm__("sigset");
[[gnu::alias("signal")]] Handler entry_bsd_signal(int signal, Handler handler) __asm__("bsd_signal");
[[gnu::alias("signal")]] Handler entry_ssignal(int signal, Handler handler) __asm__("ssignal");
[[gnu::alias("__sysv_signal")]] Handler entry_plain_sysv_signal(int signal,
                                                                Handler handler) __asm__("sysv_signal");
void entry_exit(int status) __asm__("_exit");
void entry_c_exit(int status) __asm__("_Exit");
}
#pragma GCC visibility pop

int entry_sigaction(int signal, const Action* action, Action* earlier) {
  if (is_claimed(signal)) {
    const Action before = program_actions[signal];
    if (action != nullptr) program_actions[signal] = *action;
    if (earlier != nullptr) *earlier = before;
    return 0;
  }
  int result = 0;
  change_action(signal, [&] {
    result = original_sigaction.get()(signal, action, earlier);
    if (result == 0 && earlier != nullptr && earlier->sa_sigaction == interposed_handler)
      *earlier = program_actions[signal];
  });
  return result;
}

Handler entry_signal(int signal, Handler handler) {
  return change_handler(original_signal.get(), signal, handler);
}
Handler entry_sysv_signal(int signal, Handler handler) {
  return change_handler(original_sysv_signal.get(), signal, handler);
}

/// It changes the signal mask as well, which the lock of `change_action` would undo.
Handler entry_sigset(int signal, Handler handler) {
  if (is_claimed(signal) && handler != SIG_HOLD) return entry_signal(signal, handler);
  const Handler earlier = program_handler(original_sigset.get()(signal, handler), signal);
  intercept_again(signal);
  return earlier;
}

/// Open MPI leaves this way after a fatal error.
void entry_exit(int status) {
  on_normal_exit();
  original_exit.get()(status);
}

void entry_c_exit(int status) { entry_exit(status); }

}  // namespace rankfit::runtime

/// A program built with AddressSanitizer would otherwise refuse to start behind a preloaded library.
extern "C" [[gnu::visibility("default")]] const char* __asan_default_options() {
  return "verify_asan_link_order=0";
}
