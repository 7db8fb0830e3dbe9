#include "core/process/interrupt.hpp"

#include <atomic>
#include <chrono>
#include <csignal>
#include <thread>

namespace rankfit {
namespace {

std::atomic<int> noted_signal = 0;

void await_interrupts(sigset_t awaited) {
  int signal = 0;
  ::sigwait(&awaited, &signal);
  noted_signal = signal;
  // 'timeout' and batch systems send one signal twice: to the process, and to its group.
  const auto patient_until = std::chrono::steady_clock::now() + std::chrono::seconds(1);
  while (std::chrono::steady_clock::now() < patient_until) ::sigwait(&awaited, &signal);
  std::signal(signal, SIG_DFL);
  ::pthread_sigmask(SIG_UNBLOCK, &awaited, nullptr);
  std::raise(signal);
}

}  // namespace

// A handler will not do, as METIS puts its own in its place during each call.
void note_interrupts() {
  sigset_t awaited;
  ::sigemptyset(&awaited);
  for (const int signal : {SIGINT, SIGTERM}) {
    struct sigaction present {};
    if (::sigaction(signal, nullptr, &present) == 0 && present.sa_handler != SIG_IGN)
      ::sigaddset(&awaited, signal);
  }
  ::pthread_sigmask(SIG_BLOCK, &awaited, nullptr);
  std::thread(await_interrupts, awaited).detach();
}

int interrupt_signal() { return noted_signal.load(std::memory_order_relaxed); }

}  // namespace rankfit
