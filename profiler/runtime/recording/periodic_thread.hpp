#pragma once

#include <atomic>
#include <condition_variable>
#include <functional>
#include <mutex>
#include <thread>

#include "profiler/runtime/recording/settings.hpp"

namespace rankfit::runtime {

inline constexpr const char* own_thread_name = "rankfit";

/// A thread of the runtime. It takes no signals and makes no MPI calls. The collectors share one copy of its
/// code.
class [[gnu::visibility("default")]] PeriodicThread {
 public:
  /// Is given the time since the start, and returns the time at which it is to run again.
  using Work = std::function<Seconds(Seconds)>;

  /// Returns once the thread has run `prepare`. False if the process may have no more threads.
  bool start(Work work, const std::function<void()>& prepare = {});

  /// Makes the work run now.
  void wake();
  void stop();

 private:
  std::mutex mutex_;
  std::condition_variable woken_;
  std::atomic<bool> is_prepared_ = false;
  bool is_woken_ = false;
  bool stopping_ = false;
  std::thread thread_;
};

}  // namespace rankfit::runtime
