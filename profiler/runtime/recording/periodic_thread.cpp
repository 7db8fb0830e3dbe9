#include "profiler/runtime/recording/periodic_thread.hpp"

#include <pthread.h>

#include <system_error>
#include <utility>

#include "profiler/runtime/counting/statistics.hpp"
#include "profiler/runtime/system/signal_lock.hpp"

namespace rankfit::runtime {

bool PeriodicThread::start(Work work, const std::function<void()>& prepare) try {
  using Clock = std::chrono::steady_clock;
  const SignalsBlocked inherited;
  is_prepared_ = !prepare;
  stopping_ = false;
  thread_ = std::thread([this, work = std::move(work), prepare, began = Clock::now()] {
    ::pthread_setname_np(::pthread_self(), own_thread_name);
    try {
      if (prepare) prepare();
      is_prepared_ = true;
      while (true) {
        const auto next = began + std::chrono::ceil<Clock::duration>(work(Clock::now() - began));
        std::unique_lock lock(mutex_);
        woken_.wait_until(lock, next, [&] { return std::exchange(is_woken_, false); });
        if (stopping_) return;
      }
    } catch (const std::exception&) {
      is_prepared_ = true;
      note_gap(Gap::out_of_memory);
    }
  });
  // The new thread may need the loader, which this one holds if a library's constructor has called it.
  for (const auto end = Clock::now() + std::chrono::seconds(5); !is_prepared_ && Clock::now() < end;)
    std::this_thread::sleep_for(std::chrono::microseconds(50));
  return true;
} catch (const std::system_error&) {
  return false;
}

void PeriodicThread::wake() {
  {
    const std::scoped_lock lock(mutex_);
    is_woken_ = true;
  }
  woken_.notify_one();
}

void PeriodicThread::stop() {
  if (!thread_.joinable()) return;
  {
    const std::scoped_lock lock(mutex_);
    stopping_ = true;
  }
  wake();
  thread_.join();
}

}  // namespace rankfit::runtime
