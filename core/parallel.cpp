#include "core/parallel.hpp"

#include <sched.h>

#include <algorithm>
#include <exception>
#include <thread>
#include <vector>

namespace rankfit {

int available_threads() {
  cpu_set_t allowed;
  if (sched_getaffinity(0, sizeof allowed, &allowed) == 0) return CPU_COUNT(&allowed);
  return static_cast<int>(std::thread::hardware_concurrency());  // more CPUs than a cpu_set_t holds
}

int default_threads() { return std::min(available_threads(), 16); }

void with_threads(int threads, const std::function<void()>& work) {
  std::exception_ptr failure;
#pragma omp parallel num_threads(threads) default(none) shared(work, failure)
#pragma omp single
  try {
    work();
  } catch (...) {
    failure = std::current_exception();
  }
  if (failure) std::rethrow_exception(failure);
}

void parallel_for(std::size_t count, const std::function<void(std::size_t)>& body) {
  // A thread that waits for a task group helps with no other, so it must not hand its only task away.
  if (count == 1) return body(0);
  std::vector<std::exception_ptr> failures(count);
#pragma omp taskgroup
  for (std::size_t i = 0; i < count; ++i) {
#pragma omp task default(none) shared(body, failures) firstprivate(i)
    try {
      body(i);
    } catch (...) {
      failures[i] = std::current_exception();
    }
  }
  for (const std::exception_ptr& failure : failures) {
    if (failure) std::rethrow_exception(failure);
  }
}

}  // namespace rankfit
