#pragma once

#include <pthread.h>

#include <atomic>
#include <chrono>
#include <csignal>
#include <ctime>

namespace rankfit::runtime {

/// While it lives, the calling thread takes no signals.
class SignalsBlocked {
 public:
  SignalsBlocked() {
    sigset_t all;
    ::sigfillset(&all);
    ::pthread_sigmask(SIG_SETMASK, &all, &earlier_);
  }
  SignalsBlocked(const SignalsBlocked&) = delete;
  SignalsBlocked& operator=(const SignalsBlocked&) = delete;
  ~SignalsBlocked() { ::pthread_sigmask(SIG_SETMASK, &earlier_, nullptr); }

 private:
  sigset_t earlier_{};
};

/// For a signal handler: a thread that waits can be cancelled at any instruction, which a mask does not
/// prevent. It has no destructor, since the cancellation happens on the way out.
template <class Work>
void without_cancellation(Work work) {
  int type = 0;
  int state = 0;
  ::pthread_setcanceltype(PTHREAD_CANCEL_DEFERRED, &type);
  ::pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &state);
  work();
  ::pthread_setcancelstate(state, nullptr);
  ::pthread_setcanceltype(type, nullptr);
}

/// A lock that a signal handler may take: no handler can interrupt its holder.
class SignalLock {
 public:
  class Held {
   public:
    explicit Held(SignalLock& lock, std::chrono::seconds patience = std::chrono::hours(24 * 365))
        : lock_(lock) {
      constexpr timespec pause{0, 100'000};
      const auto end = std::chrono::steady_clock::now() + patience;
      while (!(owns_ = !lock_.taken_.exchange(true)) && std::chrono::steady_clock::now() < end)
        ::nanosleep(&pause, nullptr);
    }
    Held(const Held&) = delete;
    Held& operator=(const Held&) = delete;
    ~Held() {
      if (owns_) lock_.taken_ = false;
    }

    /// False if the patience ran out.
    bool owns() const { return owns_; }

   private:
    SignalsBlocked blocked_;
    SignalLock& lock_;
    bool owns_ = false;
  };

 private:
  std::atomic<bool> taken_ = false;
};

}  // namespace rankfit::runtime
