#include <poll.h>
#include <sys/syscall.h>

#include <cerrno>
#include <cstdint>

#include "profiler/collectors/common/threads.hpp"
#include "profiler/collectors/samples/sampling.hpp"
#include "profiler/runtime/system/symbols.hpp"

// A handled signal ends a sleep early, and cuts a long read or write short. So the timer's signal is held
// back during such calls. It arrives when the call returns, and its sample stands for all the time since it
// was due.
namespace rankfit::collectors::sampling {
namespace {

using runtime::LateSymbol;
using Word = std::uintptr_t;
using Words = std::array<Word, 7>;
using MaskFunction = int(int, const sigset_t*, sigset_t*);

constinit LateSymbol next_pthread_sigmask("pthread_sigmask");
constinit LateSymbol next_sigprocmask("sigprocmask");
constinit LateSymbol next_syscall("syscall");

/// What to do about an argument that is a set of signals.
enum class Set { none, is_mask, is_awaited };

Word forward(LateSymbol& next, const Words& words) {
  return reinterpret_cast<Word (*)(Word, ...)>(next.get())(words[0], words[1], words[2], words[3], words[4],
                                                           words[5], words[6]);
}

/// It has no destructor to run, since the thread may be cancelled or jump out of the call.
Word call_uninterrupted(LateSymbol& next, Words words, Set role, std::size_t position) {
  if (!is_on || thread_context.thread == nullptr || thread_context.is_inside) return forward(next, words);
  sigset_t set;
  if (role != Set::none && words[position] != 0) {
    set = *reinterpret_cast<const sigset_t*>(words[position]);  // NOLINT(*-int-to-ptr)
    role == Set::is_mask ? ::sigaddset(&set, timer_signal) : ::sigdelset(&set, timer_signal);
    words[position] = reinterpret_cast<Word>(&set);
  }
  hold_signal(SIG_BLOCK);
  const Word result = forward(next, words);
  ended_call = next.name().data();
  hold_signal(SIG_UNBLOCK);
  ended_call = nullptr;
  return result;
}

/// Many programs block all signals in their worker threads.
int change_mask(LateSymbol& next, int how, const sigset_t* set, sigset_t* earlier) {
  // libunwind would block and restore them for each frame, which costs more than all the rest of a sample.
  if (is_taking_sample) return earlier != nullptr ? ::sigfillset(earlier) : 0;
  const auto change = reinterpret_cast<MaskFunction*>(next.get());
  if (!is_on || set == nullptr || how == SIG_UNBLOCK || thread_context.is_inside)
    return change(how, set, earlier);
  sigset_t without_ours = *set;
  ::sigdelset(&without_ours, timer_signal);
  return change(how, &without_ours, earlier);
}

bool can_block(const Words& call) {
  switch (call[0]) {
    case SYS_futex:
      return call[4] != 0;  // without a time limit, it is restarted
#ifdef SYS_poll
    case SYS_poll:
    case SYS_select:
    case SYS_pause:
    case SYS_epoll_wait:
#endif
    case SYS_nanosleep:
    case SYS_clock_nanosleep:
    case SYS_ppoll:
    case SYS_pselect6:
    case SYS_epoll_pwait:
    case SYS_read:
    case SYS_write:
    case SYS_getrandom:
    case SYS_io_getevents:
    case SYS_io_uring_enter:
      return true;
    default:
      return false;
  }
}

}  // namespace

void hold_signal(int how) {
  sigset_t only;
  ::sigemptyset(&only);
  ::sigaddset(&only, timer_signal);
  reinterpret_cast<MaskFunction*>(next_pthread_sigmask.get())(how, &only, nullptr);
}

// clang-format off
#define RANKFIT_BLOCKING_CALLS(PLAIN, WITH_SET)                                                                \
  PLAIN(sleep) PLAIN(usleep) PLAIN(nanosleep) PLAIN(clock_nanosleep) PLAIN(thrd_sleep) PLAIN(pause)            \
  PLAIN(poll) PLAIN(__poll_chk) PLAIN(select) PLAIN(epoll_wait) PLAIN(aio_suspend) PLAIN(pthread_join)         \
  PLAIN(sem_timedwait) PLAIN(sem_clockwait) PLAIN(semop) PLAIN(semtimedop) PLAIN(msgsnd) PLAIN(msgrcv)         \
  PLAIN(read) PLAIN(__read_chk) PLAIN(readv) PLAIN(write) PLAIN(writev) PLAIN(sendfile) PLAIN(sendfile64)      \
  PLAIN(pread) PLAIN(pread64) PLAIN(__pread_chk) PLAIN(__pread64_chk) PLAIN(pwrite) PLAIN(pwrite64)            \
  PLAIN(preadv) PLAIN(preadv64) PLAIN(preadv2) PLAIN(preadv64v2) PLAIN(copy_file_range) PLAIN(vmsplice)        \
  PLAIN(pwritev) PLAIN(pwritev64) PLAIN(pwritev2) PLAIN(pwritev64v2) PLAIN(sem_wait) PLAIN(__xpg_sigpause)     \
  PLAIN(splice) PLAIN(getrandom) PLAIN(accept) PLAIN(accept4) PLAIN(connect)                                   \
  PLAIN(recv) PLAIN(__recv_chk) PLAIN(recvfrom) PLAIN(__recvfrom_chk) PLAIN(recvmsg) PLAIN(recvmmsg)           \
  PLAIN(send) PLAIN(sendto) PLAIN(sendmsg) PLAIN(sendmmsg)                                                     \
  WITH_SET(sigsuspend, is_mask, 0) WITH_SET(ppoll, is_mask, 3) WITH_SET(__ppoll_chk, is_mask, 3)               \
  WITH_SET(pselect, is_mask, 5) WITH_SET(epoll_pwait, is_mask, 4) WITH_SET(epoll_pwait2, is_mask, 4)           \
  WITH_SET(sigwait, is_awaited, 0) WITH_SET(sigwaitinfo, is_awaited, 0) WITH_SET(sigtimedwait, is_awaited, 0)  \
  WITH_SET(signalfd, is_awaited, 1)
// clang-format on

#define RANKFIT_ENTRY(name, role, position)                                                    \
  static constinit LateSymbol next_of_##name(#name);                                           \
  extern "C" [[gnu::visibility("default")]] Word entry_of_##name(Word, Word, Word, Word, Word, \
                                                                 Word) __asm__(#name);         \
  Word entry_of_##name(Word a, Word b, Word c, Word d, Word e, Word f) {                       \
    return call_uninterrupted(next_of_##name, {a, b, c, d, e, f, 0}, Set::role, position);     \
  }
#define RANKFIT_PLAIN_ENTRY(name) RANKFIT_ENTRY(name, none, 0)
RANKFIT_BLOCKING_CALLS(RANKFIT_PLAIN_ENTRY, RANKFIT_ENTRY)

/// A signal handler may be the first to call one.
[[gnu::constructor(101)]] static void look_up_calls() {
#define RANKFIT_LOOK_UP(name, ...) next_of_##name.look_up();
  RANKFIT_BLOCKING_CALLS(RANKFIT_LOOK_UP, RANKFIT_LOOK_UP)
  for (LateSymbol* symbol : {&next_pthread_sigmask, &next_sigprocmask, &next_syscall}) symbol->look_up();
}

#pragma GCC visibility push(default)
extern "C" {
int entry_pthread_sigmask(int how, const sigset_t* set, sigset_t* earlier) __asm__("pthread_sigmask");
int entry_sigprocmask(int how, const sigset_t* set, sigset_t* earlier) __asm__("sigprocmask");
Word entry_syscall(Word number, Word a, Word b, Word c, Word d, Word e, Word f) __asm__("syscall");
}
#pragma GCC visibility pop

int entry_pthread_sigmask(int how, const sigset_t* set, sigset_t* earlier) {
  return change_mask(next_pthread_sigmask, how, set, earlier);
}

int entry_sigprocmask(int how, const sigset_t* set, sigset_t* earlier) {
  return change_mask(next_sigprocmask, how, set, earlier);
}

Word entry_syscall(Word number, Word a, Word b, Word c, Word d, Word e, Word f) {
  const Words words{number, a, b, c, d, e, f};
  return can_block(words) ? call_uninterrupted(next_syscall, words, Set::none, 0)
                          : forward(next_syscall, words);
}

}  // namespace rankfit::collectors::sampling
